# GoogleTest's library, from Debian's googletest package, built on all cores.
# shellcheck disable=SC2034 # bench.sh shares the variables.

prepare_parallel_build() {
	local project=/usr/src/googletest/googletest objects

	objects=$(basename -a -s .cc "$project"/src/gtest*.cc | sed '/-all$/d; s/$/.o/')
	# shellcheck disable=SC2206 # Several words.
	command=(env -u MAKEFLAGS make -B -j"$(nproc)" -f /dev/null VPATH="$project/src"
		CPPFLAGS="-I$project -I$project/include" $objects)
}
run_parallel_build() { compare_with_perf; }
