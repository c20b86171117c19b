# Each way to install, with the sources gone before opsis runs.

load release

@test "from the tarball, with gcc, in lib64, and then moved" {
	unpack
	# shellcheck disable=SC2016 # make expands it.
	configure_in tree --prefix="$PWD/first" --libdir='${prefix}/lib64'
	make_in tree install
	rm -r source tree
	mv first moved
	profiles_jit_code "$PWD/moved" lib64
}

@test "from a clone, with clang, among the sources" {
	git clone -q "file://$SOURCES" source
	(cd source && autoreconf -i 2>/dev/null)
	configure_in source CC=clang --prefix="$PWD/prefix"
	make_in source install
	git -C source status --porcelain | diff /dev/null -
	rm -rf source
	profiles_jit_code "$PWD/prefix" lib
}

@test "from the Debian package, which has its own libbfd and libopcodes" {
	local package=("$SOURCES/build-deb/opsis_${VERSION}"_*.deb)
	dpkg-deb -x "${package[0]}" root
	lacks "$(readelf -d root/usr/bin/opsis)" libbfd
	lacks "$(readelf -d root/usr/bin/opsis)" libopcodes
	holds "$(dpkg-deb -f "${package[0]}" Built-Using)" 'binutils (= '
	holds "$(dpkg-deb -f "${package[0]}" Depends)" libdw1
	profiles_jit_code "$PWD/root/usr" "lib/$(dpkg-architecture -q DEB_HOST_MULTIARCH)"
}

@test "the static program records in a root that has only /proc" {
	local as_root=()
	need_sampling
	is_root || as_root=(--map-root-user)
	mkdir -p box/proc
	cp "$SOURCES/build-static/opsis" box/
	compile split.c box/split -static -g
	opsis() { unshare "${as_root[@]}" --pid --fork --mount-proc=box/proc chroot box /opsis "$@"; }
	opsis record /split
	is_split_60_30_10
	between 99 "$(percent_whole)" 100
	holds "$(opsis report --debug-info)" split.c:
	holds "$(opsis annotate --assembly sixty)" 'sixty in split'
	[ "$(uname -m)" != x86_64 ] || holds "$(opsis events --cpu-type skl)" MEM_LOAD_RETIRED
}

@test "the static program names Node's code alone, and finds agents that are beside it" {
	need_sampling
	mkdir bin
	cp "$SOURCES/build-static/opsis" bin/
	PATH=$PWD/bin:$PATH
	names_node
	cp -r "$SOURCES/build-static/agents" bin/
	build_toy
	toy ijit split
	between 57 "$(generated_share '^sixty$')" 63
}
