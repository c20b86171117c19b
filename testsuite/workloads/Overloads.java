/** Spends 75% of its time in one overload of spin(), and 25% in the other. */
public class Overloads {
	static int spin(int n) {
		int x = 1;
		for (int i = 0; i < n; i++) x = x * 31 + i / 7;
		return x;
	}

	static int spin(String[] unused, int n) {
		int x = 2;
		for (int i = 0; i < n; i++) x = x * 31 + i / 7;
		return x;
	}

	public static void main(String[] words) {
		int sum = 0;

		for (long end = System.nanoTime() + 1500000000L; System.nanoTime() < end;)
			sum += spin(30000) + spin(words, 10000);
		System.out.println(sum);
	}
}
