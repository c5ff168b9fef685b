int printf(const char*, ...);

int main(void) {
  int x[100], sum = 0, i;
  for (i = 0; i < 100; ++i)
    x[i] = i;
#pragma mdh(+ : sum)
  for (i = 0; i < 100; ++i)
    sum += x[i];
  printf("sum %d, counter %d\n", sum, i);
  return 0;
}
