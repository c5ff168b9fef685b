# Writes the hash of the file PLUGIN as a C string.
file(SHA256 ${PLUGIN} hash)
file(WRITE plugin_hash.c "const char mdh_plugin_hash[] = \"${hash}\";\n")
