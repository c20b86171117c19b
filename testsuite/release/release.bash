# Shared by the checks of a release, which './build.sh check-release' runs after it has made the
# tarball, the package and the static program.

load ../e2e/common
load ../e2e/jit

VERSION=$(sed -n 's/^VERSION = //p' "$OPSIS_BUILD/Makefile")

# Unlike the other tests, these start with no opsis on the path.
setup() {
	scratch=$(mktemp -d /tmp/opsis-test-XXXXXX)
	cd "$scratch" || return
	export PATH=/usr/bin:/bin:/usr/sbin LC_ALL=C
	unset MAKEFLAGS NODE_OPTIONS JAVA_TOOL_OPTIONS
	# shellcheck disable=SC2034 # teardown reads it.
	started=()
}

unpack() {
	mkdir source
	tar -C source --strip-components 1 -xf "$OPSIS_BUILD/opsis-$VERSION.tar.gz"
}

# configure_in FOLDER [ARGUMENT]...: the sources in source/. Its words go to configure.out.
configure_in() {
	mkdir -p "$1"
	(cd "$1" && "$scratch/source/configure" --enable-werror "${@:2}") >configure.out
}

make_in() { make -s -j"$(nproc)" -C "$@" >/dev/null; }

names_node() {
	opsis record -q node "$WORKLOADS/app.js" 3
	has_named_generated_code
	is_split_75_25 three '[*^~]one'
}

# profiles_jit_code PREFIX LIBDIR: the first is absolute, and the second is below it.
profiles_jit_code() {
	local flags
	need_sampling
	need_x86
	PATH=$1/bin:$PATH
	[ "$(opsis record -q printenv INTEL_JIT_PROFILER64)" = "$1/$2/opsis/libopsis-ijit.so" ]
	flags=$(PKG_CONFIG_LIBDIR=$1/$2/pkgconfig pkg-config --define-variable=prefix="$1" --cflags --libs opsis-jit)
	# shellcheck disable=SC2086 # Several words.
	cc "$(find "$1/share/doc" -name jit-example.c)" $flags -o example
	opsis record -q ./example
	[ "$(json '.rows[0] | "\(.symbol) \(.file):\(.line)"' --debug-info)" = 'countdown countdown.toy:2' ]
	names_node
	holds "$(opreport 2>/dev/null)" node
}
