#!/usr/bin/env bash
# Sets up, builds and checks opsis. See usage() below.
set -euo pipefail
cd "$(dirname "$0")"

BUILD_PACKAGES=(build-essential autoconf automake pkgconf scdoc binutils-dev libiberty-dev
	libpopt-dev libdw-dev libelf-dev liblzma-dev libzstd-dev libxxhash-dev libjansson-dev
	libhts-dev libzydis-dev libcsv-dev libminizip-dev libdeflate-dev libpfm4-dev libdebuginfod-dev
	libprotobuf-c-dev protobuf-c-compiler libncurses-dev)
[ "$(uname -m)" != x86_64 ] || BUILD_PACKAGES+=(libipt-dev)
TEST_PACKAGES=(libcmocka-dev bats clang lld python3 jq tmux zstd xz-utils procps libc6-dbg
	libxml2-utils default-jdk-headless nodejs php-cli libdnnl-dev libomp-dev zip strace linux-perf
	bash-completion)
[ "$(uname -m)" != x86_64 ] ||
	TEST_PACKAGES+=(gcc-multilib qemu-user libc6-dev-arm64-cross libgcc-12-dev-arm64-cross)
FULL_TEST_PACKAGES=(zsh rustc debuginfod dwz iproute2 golang-go valgrind libxml2-utils chromium)
NPM_PACKAGES=(speedscope@1.25.0 playwright-core@1.64.1 @paulirish/trace_engine@0.0.65)
CONDA_PACKAGES=(python=3.12 numba ittapi-static dotnet-sdk erlang julia)
FUZZ_PACKAGES=(clang libclang-rt-dev)
LINT_PACKAGES=(clang-format clang-tidy shellcheck node-typescript git)
DEB_PACKAGES=(debhelper lintian libcmocka-dev default-jdk-headless)
[ "$(uname -m)" != x86_64 ] || DEB_PACKAGES+=(gcc-multilib)

usage() {
	cat <<-END
		Usage: ./build.sh COMMAND

		  demo           build, profile a C++ compile, and print the report
		  check          build, and run the tests
		  check-full     the same, with the slow tests
		  sanitize       run the tests under ASan and UBSan, with warnings as errors
		  lint           run clang-format, clang-tidy, shellcheck and tsc
		  fuzz           run each fuzz target for SECONDS (600): fuzz [SECONDS [TARGET]...]
		  bench          compare opsis with perf
		  deb            make a Debian package in build-deb/
		  static         make build-static/opsis, which needs no other file
		  check-release  check the tarball, the package, and each way to build and install
		  deps           only install what building and testing need

		Each first installs the packages that it lacks.
	END
}

say() { echo "build.sh: $*" >&2; }

as_root() {
	if [ "$(id -u)" = 0 ]; then "$@"; else sudo "$@"; fi
}

need() {
	local package missing=()

	if ! command -v apt-get >/dev/null; then
		say "this is not Debian or Ubuntu, so install the like of these yourself: $*"
		return
	fi
	for package in "$@"; do
		[ "$(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null)" = installed ] ||
			missing+=("$package")
	done
	[ ${#missing[@]} -gt 0 ] || return 0
	say "installing ${missing[*]}"
	as_root apt-get -q update
	as_root env DEBIAN_FRONTEND=noninteractive apt-get -q install -y --no-install-recommends "${missing[@]}"
}

# Runtimes that Debian lacks. Their tests skip without them.
need_conda() {
	command -v micromamba >/dev/null && [ ! -d build/conda/bin ] || return 0
	say "installing ${CONDA_PACKAGES[*]} in build/conda"
	micromamba create -q -y -p "$PWD/build/conda" -c conda-forge "${CONDA_PACKAGES[@]}"
}

need_npm() {
	command -v npm >/dev/null || need npm
	npm list --prefix build/npm "${NPM_PACKAGES[@]}" >/dev/null 2>&1 ||
		npm install --silent --ignore-scripts --prefix build/npm "${NPM_PACKAGES[@]}"
}

# The demo may have configured the tree before the test packages were there.
build_for_tests() {
	configure_tree build
	[ "$(grep -cE '^(CMOCKA_LIBS|JDK_CFLAGS) = .' build/Makefile)" = 2 ] ||
		make -s -C build -W ../configure Makefile
	build build
}

# configure_tree TREE [CONFIGURE ARGUMENT]...
configure_tree() {
	[ -x configure ] || autoreconf -i
	mkdir -p "$1"
	[ -f "$1/Makefile" ] || (cd "$1" && ../configure --quiet "${@:2}")
}

build() {
	configure_tree "$@"
	make -s -C "$1" -j"$(nproc)"
}

build_sanitized() {
	build build-sanitize --enable-werror --with-static=no \
		CFLAGS='-O2 -g -fsanitize=address,undefined -fno-sanitize-recover=all'
	make -s -C build-sanitize -j"$(nproc)" check TESTS= >/dev/null
}

# Ends with the line "N passed, N failed, N skipped".
run_tests() {
	local status=0

	make -s -C "$1" -j"$(nproc)" check TESTS= >/dev/null
	# shellcheck disable=SC2016 # make expands these.
	{
		make -s -C "$1" -j2 check VERBOSE=1 TESTS='$(UNIT_TESTS) $(SOCIABLE_TESTS)' || status=$?
		make -s -C "$1" check VERBOSE=1 TESTS='$(LONE_TESTS)' || status=$?
	}
	count_results "$1"
	return $status
}

count_results() {
	find "$@" -name '*.trs' -exec cat {} + | awk '$1 == ":test-result:" { count[$2]++ } END {
		printf "%d passed, %d failed, %d skipped\n", count["PASS"],
			count["FAIL"] + count["ERROR"], count["SKIP"] }'
}

demo() {
	local session=build/demo opsis=(build/opsis)

	if [ "$(id -u)" != 0 ] && [ "$(cat /proc/sys/kernel/perf_event_paranoid)" -gt 2 ]; then
		say "this kernel lets only root sample, so the demo uses sudo."
		say "to do without it: sudo sysctl kernel.perf_event_paranoid=2"
		session=build/demo-as-root
		opsis=(sudo build/opsis)
	fi
	set -x
	"${opsis[@]}" record --session-dir $session -- \
		g++ -std=c++17 -O2 -c testsuite/workloads/big.cc -o /dev/null
	"${opsis[@]}" report --session-dir $session
}

sources() { git ls-files --cached --others --exclude-standard -z "$@"; }

# A test that no Fragment.am names is not run either.
check_listed() {
	local file tree status=0

	tree=$(mktemp -d)
	make -s -C build distdir distdir="$tree/all"
	while read -rd '' file; do
		[ -e "$tree/all/$file" ] || { say "$file is in no Fragment.am" && status=1; }
	done < <(git ls-files -z ':!.*')
	rm -rf "$tree"
	return $status
}

# From the tarball, so that nothing is written among the sources.
build_package() {
	local release

	configure_tree build
	make -s -C build dist
	release=opsis-$(sed -n 's/^VERSION = //p' build/Makefile)
	rm -rf build-deb
	mkdir build-deb
	tar -C build-deb -xf "build/$release.tar.gz"
	(cd "build-deb/$release" && dpkg-buildpackage --no-sign)
	lintian --fail-on error,warning build-deb/*.changes
}

build_static() { build build-static --with-static=all LDFLAGS=-s; }

lint() {
	local jdk=/usr/lib/jvm/default-java

	check_listed
	sources '*.[chS]' ':!testsuite' ':!doc' | xargs -0 awk -f testsuite/layers.awk doc/architecture.md
	sources '*.[ch]' '*.cc' '*.mjs' | xargs -0 clang-format --dry-run --Werror
	sources '*.sh' '*.bash' '*.bats' .ci/run | xargs -0 shellcheck
	make -s -C build utils/format/pprof.pb-c.h
	tsc -p utils/format/html/page
	sources '*.c' | xargs -0 -P"$(nproc)" -I{} clang-tidy --quiet {} -- \
		-std=gnu17 -D_GNU_SOURCE -I. -Ibuild -Ilibjit/client -Ilibitt -Ipt/marks -isystem /usr/include/minizip \
		-DOP_INSTALLED_AGENTS='""' -DOP_AGENTS_FROM_PROGRAM='""' \
		-isystem "$jdk/include" -isystem "$jdk/include/linux" -fno-caret-diagnostics \
		-Xclang -analyzer-config -Xclang "max-nodes=${ANALYZER_STEPS:-225000}"
	sources '*.cc' | xargs -0 -P"$(nproc)" -I{} clang-tidy --quiet {} -- -std=c++17 -fno-caret-diagnostics
}

case ${1:-} in
deps)
	need "${BUILD_PACKAGES[@]}" "${TEST_PACKAGES[@]}"
	;;
demo)
	need "${BUILD_PACKAGES[@]}"
	build build
	demo
	;;
check | check-full)
	need "${BUILD_PACKAGES[@]}" "${TEST_PACKAGES[@]}"
	if [ "$1" = check-full ]; then
		need "${FULL_TEST_PACKAGES[@]}"
		need_conda
		need_npm
		export OPSIS_SLOW_TESTS=1
	fi
	build_for_tests
	run_tests build
	;;
# These two let .ci/run overlap its steps.
prepare-all)
	need "${BUILD_PACKAGES[@]}" "${TEST_PACKAGES[@]}" "${LINT_PACKAGES[@]}"
	configure_tree build
	;;
build-sanitized)
	build_sanitized
	;;
sanitize)
	need "${BUILD_PACKAGES[@]}" "${TEST_PACKAGES[@]}"
	build_sanitized
	OPSIS_SANITIZED=1 run_tests build-sanitize
	;;
lint)
	need "${BUILD_PACKAGES[@]}" "${TEST_PACKAGES[@]}" "${LINT_PACKAGES[@]}"
	configure_tree build
	lint
	;;
fuzz)
	[[ ${2:-1} =~ ^[1-9][0-9]*$ ]] || {
		say "fuzz takes a number of seconds, not '$2'"
		exit 2
	}
	need "${BUILD_PACKAGES[@]}" "${FUZZ_PACKAGES[@]}"
	configure_tree build-fuzz CC=clang \
		CFLAGS='-O1 -gline-tables-only -fsanitize=address,undefined,fuzzer-no-link -fno-sanitize-recover=all'
	make -s -C build-fuzz -j"$(nproc)" utils/format/pprof.pb-c.h testsuite/fuzz/fuzzer
	testsuite/fuzz/run.sh build-fuzz/testsuite/fuzz/fuzzer build-fuzz/work "${2:-600}" "${@:3}"
	;;
bench)
	need "${BUILD_PACKAGES[@]}" "${TEST_PACKAGES[@]}"
	need googletest golang-go ripgrep
	build_for_tests
	make -s -C build bench
	;;
deb)
	need "${BUILD_PACKAGES[@]}" "${DEB_PACKAGES[@]}"
	build_package
	;;
static)
	need "${BUILD_PACKAGES[@]}"
	build_static
	;;
check-release)
	need "${BUILD_PACKAGES[@]}" "${TEST_PACKAGES[@]}" "${DEB_PACKAGES[@]}" git
	build_for_tests
	check_listed
	build_package
	build_static
	bats --print-output-on-failure testsuite/release
	make -s -C build distcheck
	;;
*)
	usage >&2
	exit 2
	;;
esac
