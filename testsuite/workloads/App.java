/** Spends 75% of its time in three() and 25% in one(), for the seconds that it is given. */
public class App {
	static int mix(int x, int i) {
		return x * 31 + i / 7; // the hot line
	}

	static int three(int n) {
		int x = 1;
		for (int i = 0; i < n; i++) x = mix(x, i);
		return x;
	}

	static int one(int n) {
		int x = 2;
		for (int i = 0; i < n; i++) x = mix(x, i);
		return x;
	}

	static int outer() {
		return three(30000) + one(10000);
	}

	public static void main(String[] words) {
		long start = System.nanoTime(), length = (long) (Double.parseDouble(words[0]) * 1e9);
		boolean warm = false;
		int sum = 0;

		for (long now = start; now - start < length; now = System.nanoTime()) {
			sum += outer();
			if (!warm && now - start > 5e8) {
				warm = true;
				System.out.println("warm");
			}
		}
		System.out.println(sum == 42 ? "odd" : "done");
	}
}
