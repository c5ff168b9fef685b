#include "driver.h"
#include "peers/peers.h"

#include <stdio.h>

// A library's file refers to these.
int problemNumber;
void decline(void) { exit(DECLINED); }

int main(void) { puts(describeLibrary()); }
