/** Runs in a method whose name has a character past U+FFFF. */
public class Wide {
	static int \uD835\uDC65(int n) {
		int x = 1;
		for (int i = 0; i < n; i++) x = x * 31 + i / 7;
		return x;
	}

	public static void main(String[] words) {
		int sum = 0;

		for (int i = 0; i < 20000; i++) sum += \uD835\uDC65(10000);
		System.out.println(sum);
	}
}
