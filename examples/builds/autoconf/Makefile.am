bin_PROGRAMS = app
app_SOURCES = ../source/main.c ../source/norms.c
