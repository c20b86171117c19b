/* Counts primes, more slowly than it need. doc/first-profile.md finds out why. */
#include <stdbool.h>
#include <stdio.h>

static bool has_divisor(int number)
{
	for (int divisor = 2; divisor < number; divisor++)
		if (number % divisor == 0)
			return true;
	return false;
}

static int count_primes(int limit)
{
	int count = 0;

	for (int number = 2; number < limit; number++)
		count += !has_divisor(number);
	return count;
}

int main(void)
{
	printf("%d\n", count_primes(80000));
	return 0;
}
