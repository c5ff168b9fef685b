# make CC=mdhcc
# A plain Makefile: nothing in it knows of mdh.
VPATH = ../source
CFLAGS = -O2 -Wall -Wextra -MD

app: main.o libnorms.a
	$(CC) $(CFLAGS) $(LDFLAGS) $^ -o $@ $(LDLIBS)

libnorms.a: norms.o
	$(AR) rcs $@ $^

-include *.d
