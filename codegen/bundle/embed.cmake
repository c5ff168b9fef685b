# Writes the name and the text of each of FILES in FOLDER to OUTPUT, as C++ initializers.
set(initializers "")
foreach(name IN LISTS FILES)
  file(READ ${FOLDER}/${name} text)
  string(APPEND initializers "{\"${name}\", R\"embedded(${text})embedded\"},\n")
endforeach()
file(WRITE ${OUTPUT} "${initializers}")
