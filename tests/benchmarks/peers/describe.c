#include "peers/peers.h"

#include <stdio.h>

int main(void) { puts(describeLibrary()); }
