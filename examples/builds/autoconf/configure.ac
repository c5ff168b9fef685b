# autoreconf --install && ./configure CC=mdhcc && make
AC_INIT([norms], [1.0])
AM_INIT_AUTOMAKE([foreign subdir-objects])
AC_PROG_CC
AC_CONFIG_FILES([Makefile])
AC_OUTPUT
