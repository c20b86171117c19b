// Spends 75% of its time in Three() and 25% in One().
using System.Runtime.CompilerServices;

static class App {
	[MethodImpl(MethodImplOptions.NoInlining)]
	static int Three(int n, int x) {
		for (int i = 0; i < n; i++) x = (x * 31 + i) ^ (x >> 3);
		return x;
	}

	[MethodImpl(MethodImplOptions.NoInlining)]
	static int One(int n, int x) {
		for (int i = 0; i < n; i++) x = (x * 31 + i) ^ (x >> 3);
		return x;
	}

	static void Main(string[] words) {
		int sum = 0;
		for (int i = int.Parse(words[0]); i > 0; i--) sum += Three(300000, i) + One(100000, i);
		System.Console.WriteLine(sum);
	}
}
