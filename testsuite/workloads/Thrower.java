/** Throws through compiled frames for a second. */
public class Thrower {
	static final RuntimeException FAILURE = new RuntimeException();

	static int dive(int depth) {
		if (depth == 0) throw FAILURE;
		return dive(depth - 1) + 1;
	}

	public static void main(String[] words) {
		for (long end = System.nanoTime() + 1000000000; System.nanoTime() < end; ) {
			try {
				dive(5);
			} catch (RuntimeException expected) {
				continue;
			}
		}
	}
}
