import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Path;
import java.util.function.LongUnaryOperator;

/** Loads a class anew, runs it until it is compiled, and lets it be unloaded, again and again. */
public class Unloader {
	public static class Brief implements LongUnaryOperator {
		public long applyAsLong(long value) {
			for (int i = 0; i < 100000; i++)
				value = value * 31 + (value >>> 7);
			return value;
		}
	}

	public static void main(String[] words) throws Exception {
		URL[] here = { Path.of(".").toUri().toURL() };
		long value = 1;

		for (int round = 0; round < 8; round++) {
			try (URLClassLoader loader = new URLClassLoader(here, null)) {
				LongUnaryOperator brief = (LongUnaryOperator)loader.loadClass("Unloader$Brief")
					.getConstructor().newInstance();
				for (int i = 0; i < 400; i++)
					value = brief.applyAsLong(value);
			}
			System.gc();
		}
	}
}
