/* Multiplies matrices with oneDNN, which generates its kernels, for a second of CPU time. */
#include <stdint.h>
#include <stdlib.h>
#include <time.h>

int dnnl_sgemm(char transpose_a, char transpose_b, int64_t m, int64_t n, int64_t k, float alpha,
	       const float *a, int64_t a_stride, const float *b, int64_t b_stride, float beta,
	       float *c, int64_t c_stride);

static float a[512 * 512], b[512 * 512], c[512 * 512];

__attribute__((noinline)) static void multiply(int64_t size)
{
	if (dnnl_sgemm('N', 'N', size, size, size, 1, a, size, b, size, 0, c, size))
		abort();
}

int main(void)
{
	/* Small matrices get other kernels, which realign their stack. */
	while (clock() < CLOCKS_PER_SEC) {
		multiply(512);
		for (int i = 0; i < 200; i++)
			multiply(40);
	}
}
