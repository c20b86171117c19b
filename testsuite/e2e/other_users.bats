# Root records and reads what another user controls. Only root may open what is in "vault".
# shellcheck disable=SC2016 # Single quotes are for inner shells.

load common
load jit

make_vault() {
	need_root
	mkdir -m 700 vault
	yes 'words from the vault' | head -n 20 >vault/notes
}

vault_state() { (cd vault && disk_state); }

# A hang fails the test, long before a lease would be broken.
promptly() { timeout -s KILL 20 "$@"; }

# plant KIND PATH [TARGET]: a link, FIFO or device that nobody owns. Reading the device never ends.
plant() {
	rm -f "$2"
	case $1 in
	link) ln -s "$PWD/$3" "$2" ;;
	fifo) mkfifo "$2" ;;
	device) mknod "$2" c 1 5 ;;
	esac
	chown -h nobody:nogroup "$2"
}

@test "a link, FIFO, device or other file in place of a journal or dump is left alone" {
	need_x86
	make_vault
	local kind prefix before claims=() place=0
	compile claims.c claims
	# Its zeros pass for the token in a journal's name.
	head -c 100000 /dev/zero >vault/journal-1-0
	touch -d 2001-01-01 vault/journal-1-0
	plant link way vault
	for kind in link fifo device; do
		for prefix in opsis-journal opsis-trace; do
			plant $kind journal-$((++place))-0 vault/journal-1-0
			claims+=(beacon "$prefix:$PWD/journal-$place-0")
		done
		plant $kind $kind vault/journal-1-0
		claims+=(dump "jit-$place.dump" "$kind")
	done
	before=$(vault_state)
	promptly opsis record -q "${AS_NOBODY[@]}" ./claims "${claims[@]}" \
		beacon "opsis-trace:$PWD/way/journal-1-0" beacon "opsis-trace:$PWD/vault/journal-1-0"
	[ "$(vault_state)" = "$before" ]
	[ "$(date -r vault/journal-1-0 +%Y)" = 2001 ]
	between 6 "$(json .quality.bad_jit_records)" 11
}

@test "a link, FIFO, device or lease in place of a map gives no names, and no hang" {
	need_slow
	need_x86
	make_vault
	unshare -mpf true || skip "needs namespaces"
	local kind
	compile claims.c claims
	mkdir -m 777 own
	cp claims own/
	in_own_tmp() { promptly opsis record -q unshare -mpf sh -c 'mount --bind own /tmp && cd /tmp && exec "$@"' - "${AS_NOBODY[@]}" "$@"; }
	echo '50000000 40 from_the_vault' >vault/map
	for kind in link fifo device; do
		plant $kind own/perf-1.map vault/map
		in_own_tmp ./claims
		between 50 "$(percent_of '[unknown]')" 100
		[ -e vault/map ]
	done
	rm own/perf-1.map
	echo "the lease is held while the recorder reads, and for longer than the test waits"
	install -o nobody /dev/null own/held
	MILLISECONDS=60000 in_background "${AS_NOBODY[@]}" ./claims lease own/held
	wait_until grep "LEASE.* $! " /proc/locks
	mv own/held own/perf-1.map
	in_own_tmp ./claims
}

@test "a link, FIFO or device in place of an image or its debug file gives no names, and no hang" {
	need_slow
	make_vault
	local kind
	compile named.c vault/app -g -DNAME=from_the_vault
	objcopy --only-keep-debug vault/app vault/app.debug
	objcopy --strip-all --add-gnu-debuglink=vault/app.debug vault/app stripped
	for kind in link fifo device; do
		echo "kind: $kind"
		plant $kind app.debug vault/app.debug
		plant $kind stand_in vault/app
		rm -f app && cp stripped app
		promptly opsis record -q "${AS_NOBODY[@]}" sh -c './app 60; ./app 60 & sleep 0.02; mv stand_in app; wait'
		lacks "$(promptly opsis report --debug-info)" from_the_vault
		promptly opsis archive -o all.zip
		lacks "$(opsis report --debug-info --session-dir all.zip)" from_the_vault
	done
}

@test "a FIFO in place of a .dwo file or of shared debug information is no hang" {
	need_slow
	need_sampling
	compile named.c app -g -gsplit-dwarf
	opsis record -q ./app 50
	rm ./*.dwo
	mkfifo app-named.dwo named.dwo
	holds "$(promptly opsis report --debug-info --inline)" named.c

	need_program dwz
	compile named.c app -g
	cp app twin
	dwz -m "$PWD/shared" app twin
	opsis record -q ./app 50
	rm shared && mkfifo shared
	holds "$(promptly opsis report --debug-info --inline)" work
}

shows_no_vault() {
	promptly opsis annotate --source "$@" >listing
	run -0 promptly opsis archive --sources -o all.zip "$@"
	rm -rf unpacked
	python3 -m zipfile -e all.zip unpacked
	run -1 grep -rl 'words from the vault' listing unpacked
}

@test "root reads no source that the program's owner could not" {
	need_slow
	make_vault
	compile named.c direct -g "-DSOURCE=\"$PWD/vault/notes\""
	chown nobody direct
	opsis record -q ./direct 30
	shows_no_vault
	holds "$(opsis annotate --source 2>&1)" 'root does not open'
	holds "$(opsis annotate --source --source-map "$PWD/vault=vault")" 'words from the vault'
	chown root direct
	holds "$(opsis annotate --source)" 'words from the vault'
}

@test "a link, FIFO, device or file in /proc in place of a source is not read" {
	need_slow
	make_vault
	local kind
	compile named.c app -g "-DSOURCE=\"$PWD/app.c\""
	opsis record -q ./app 30
	for kind in link fifo device; do
		plant $kind app.c vault/notes
		shows_no_vault
	done
	ln -sf /proc/self/environ app.c
	WORDS='words from the vault' shows_no_vault
	yes 'open to all' | head -n 20 >public.c
	plant link app.c public.c
	holds "$(opsis annotate --source)" 'open to all'

	echo "under --root, a link stays under it"
	mkdir -p "tree$PWD"
	ln -s "$PWD/vault/notes" "tree$PWD/app.c"
	shows_no_vault --root tree
}

@test "another user's links in and to a folder of sessions lead root nowhere" {
	need_slow
	make_vault
	need_unprivileged_sampling
	local before kind
	compile named.c app -g "-DSOURCE=\"/app.c\""
	before=$(vault_state)
	plant link opsis_data vault
	run -125 opsis record ./app 10
	holds "$output" 'root does not open'
	[ "$(vault_state)" = "$before" ]

	mkdir -m 777 open
	plant link opsis_data open
	opsis record -q ./app 10
	rm -r opsis_data open

	unprivileged opsis record -q ./app 30
	opsis record -q --append sh -c 'rm -r opsis_data/current/images
		"$@" ln -s "$PWD/vault" opsis_data/current/images; ./app 30' - "${AS_NOBODY[@]}" || true
	[ "$(vault_state)" = "$before" ]
	rm -r opsis_data

	unprivileged opsis record -q ./app 30
	mkdir -p opsis_data/current/sources/root
	for kind in link fifo device; do
		plant $kind opsis_data/current/sources/root/app.c vault/notes
		shows_no_vault
	done
}

@test "opannotate -o and oparchive write only in their folder, whatever a source's path is" {
	need_slow
	need_sampling
	mkdir -p deep/er elsewhere sources
	echo 'int source;' >sources/app.c
	compile named.c app -g "-DSOURCE=\"$(printf '../%.0s' {1..12})$PWD/sources/app.c\""
	opsis record -q ./app 30
	local before
	before=$(disk_state)
	opannotate --source -o deep/er/out
	oparchive -o deep/er/tree
	holds "$(cat "deep/er/out$PWD/sources/app.c")" 'int source;'
	rm -r deep/er/{out,tree}
	[ "$(disk_state)" = "$before" ]

	mkdir -p "out$PWD"
	ln -s "$PWD/elsewhere" "out$PWD/sources"
	run -1 opannotate --source -o out
	rm "out$PWD/sources" && mkdir "out$PWD/sources"
	ln -s "$PWD/elsewhere/app.c" "out$PWD/sources/"
	run -1 opannotate --source -o out
	holds "$output" 'is a link'
	[ -z "$(ls elsewhere)" ]
}

@test "after a killed recorder, the next run removes no file but those of the runtime's user" {
	need_slow
	need_root
	need_program node
	local node
	export OPSIS_JOURNAL_DIR=$PWD/journals
	in_background opsis record "${AS_NOBODY[@]}" node -e 'console.log(process.pid); setInterval(() => 0, 100)' >pid
	wait_until sh -c 'test -s pid && ls journals/caused-*-1'
	kill -9 $!
	node=$(cat pid)
	kill -9 "$node"
	wait_until test ! -e "/proc/$node"
	install -o nobody /dev/null "isolate-0x1-$node-v8.log"
	touch "isolate-0x2-$node-v8.log"
	opsis record -q true
	[ ! -e "/tmp/perf-$node.map" ]
	[ "$(echo ./*v8.log)" = "./isolate-0x2-$node-v8.log" ]
}

@test "another user who takes the name of the journals' folder costs no names" {
	need_root
	unshare -m true || skip "needs namespaces"
	local kind
	build_toy
	mkdir -m 700 vault
	install -d -o nobody -m 777 opsis-0-decoys
	for kind in link fifo folder; do
		rm -f opsis-0
		if [ $kind = folder ]; then install -d -o nobody -m 777 opsis-0; else plant $kind opsis-0 vault; fi
		promptly unshare -m sh -c 'mount --bind . /tmp && cd /tmp && bin/opsis record -q ./toy ijit patched'
		between 0 "$(generated_share '^.unknown.$')" 1
		[ "$(find vault opsis-0* | paste -sd ' ')" = 'vault opsis-0 opsis-0-decoys' ]
	done
}

@test "sessions, journals, archives and folders of dumps are private, whatever the umask" {
	need_slow
	build_toy
	umask 0
	OPSIS_JOURNAL_DIR=$PWD/journals opsis record -q --jit ijit,julia sh -c './toy ijit serve | { read -r pid
		sleep 0.2; find journals opsis_data -printf "%m %p\n" >modes; kill "$pid"; }'
	opsis archive -o all.zip
	oparchive -o tree
	find opsis_data all.zip tree -printf '%m %p\n' >>modes
	for each in journals/journal- journals/dumps- .switch jit/ tree/; do holds "$(cat modes)" "$each"; done
	run -1 grep -v '^[67]00 ' modes
}

@test "a secret in the workload's memory or environment is in no session, archive or export" {
	need_sampling
	need_x86
	local format
	compile discreet.c app -g
	SECRET=Zq7xKw2v opsis record -q ./app
	holds "$(folded)" 'main;descend;descend'
	[ -n "$(find opsis_data -name '*.elf')" ]
	mkdir all
	cp -r opsis_data all/
	opsis archive --sources -o all.zip 2>/dev/null
	python3 -m zipfile -e all.zip all/unpacked
	for format in html svg firefox speedscope trace callgrind folded; do opsis export --format $format -o all/$format 2>/dev/null; done
	opsis export --format pprof -o all/pprof.gz 2>/dev/null
	gunzip all/pprof.gz
	python3 -c 'import base64, re, sys, zlib
sys.stdout.buffer.write(zlib.decompress(base64.b64decode("".join(re.findall("class=.data.>([^<]*)", sys.stdin.read())))))' <all/html >all/page
	grep -q descend all/page
	mapfile -t blocks < <(find all/opsis_data all/unpacked -type f ! -name '*.elf' ! -path '*/sources/*' ! -path '*/debug/*')
	python3 "$BATS_TEST_DIRNAME/dump_session.py" "${blocks[@]}" >all/tables
	grep -q descend all/tables
	run -1 grep -rl Zq7xKw2v all
}
