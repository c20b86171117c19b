#!/usr/bin/env bats
# OProfile's sessions, read in place and imported. make_ppe.py's programs have NAME_first at the
# file offset 0x80, and NAME_second at 0x100.

load common

EVENT=CYCLES.100000.0
rows() { json '[.rows[] | "\(.symbol)=\(.samples)"] | join(" ")' "$@"; }

# write [NAME=VALUE]...: the sample files that the input describes.
write() { python3 "$WORKLOADS/oprofile_files.py" "${SAMPLES:-oprofile_data/samples/current}" "$@"; }

make_app() {
	mapfile -t offsets < <(python3 "$WORKLOADS/make_ppe.py" app "$@")
	touch -d @1200000000 app
	app="{root}$PWD/app"
	in_app="$app/{dep}/$app"
}

one_file() { echo "$in_app/$EVENT.all.all.all 0x80=5 0x100=3 0x80=2" | write mtime=1200000000; }

@test "every version, word size and byte order gives the same names, also once converted" {
	make_app
	for version in 0x10 0x11 0x12 0x13; do
		for layout in '64 <' '64 >' '32 <' '32 >' 'i386 <'; do
			echo "$in_app/$EVENT.1.$((version * 100 + ++n)).all version=$version" \
				"abi=${layout% *} order=${layout#* } 0x80=5 0x100=3 0x80=2"
		done
	done | write mtime=1200000000
	[ "$(rows)" = "ppe_first=140 ppe_second=60" ]
	for file in "oprofile_data/samples/current/$in_app"/*; do opimport -f -o "$file" "$file"; done
	[ "$(rows)" = "ppe_first=140 ppe_second=60" ]
	run -1 opimport -o again "$file"
	holds "$output" "no conversion is necessary"
	printf 'sizeof_struct_opd_header 88\nlittle_endian 0\n' >abi
	run -1 opimport -f -a abi -o again "$file"
	holds "$output" "abi does not describe"
}

@test "a converted file is what OProfile writes on this machine" {
	need_oprofile_data
	need_x86
	file=$(find "$OPROFILE_DATA/callgraph" -name 'CPU_CLOCK*' | head -n 1)
	opimport -f -a "$OPROFILE_DATA/callgraph/archive/var/lib/oprofile/abi" -o copy "$file"
	cmp "$file" copy
}

spu_session() {
	make_app fft blur sort
	tail -c +$((offsets[2] + 1)) app >sort.spu
	touch -d @1200000000 sort.spu
	write version=0x11 order='>' cpu=43 mtime=1200000000 spu=1 "$@" <<-END
		$in_app/SPU_$EVENT.all.all.0 offset=${offsets[0]} 0x80=700 0x100=10 0x10000400=4
		$in_app/SPU_$EVENT.all.all.1 offset=${offsets[1]} 0x80=500
		$in_app/SPU_$EVENT.all.all.2 offset=${offsets[0]} 0x84=50
		$app/{dep}/{root}$PWD/sort.spu/SPU_$EVENT.all.all.3 offset=0 0x104=30
		$in_app/$EVENT.all.all.0 spu=0 0x80=7
	END
}

@test "each SPU sample file picks its own image, per SPU and merged" {
	for abi in 32 64; do
		spu_session abi=$abi
		[ "$(rows event:SPU_CYCLES)" = "fft_first=750 blur_first=500 sort_second=30 fft_second=10 __send_to_ppe(stack)=4" ]
		[ "$(rows event:CYCLES)" = "ppe_first=7" ]
	done
	[ "$(json '[.rows[] | "\(.cpu):\(.symbol)"] | sort | join(" ")' --by cpu 'event:SPU*' cpu:1,2,3)" = \
		"1:blur_first 2:fft_first 3:sort_second" ]
	run -0 opreport -l --merge cpu event:SPU_CYCLES
	holds "$output" "ppc64 Cell Broadband Engine, speed 3200 MHz"
	[[ $output =~ 750\ +[0-9.]+\ +fft\ +fft_first ]]
	run -0 opreport -l event:SPU_CYCLES
	holds "$output" "Samples on CPU 3"
	[[ $output =~ 700\ +[0-9.]+\ +0\ +0\ +50\ +[0-9.]+\ +0\ +0\ +fft\ +fft_first ]]
	before=$(json .rows --by cpu)
	opsis import oprofile_data
	rm -r app sort.spu oprofile_data
	[ "$(json .rows --by cpu)" = "$before" ]
}

@test "an offset with no SPU program at it names nothing" {
	make_app fft
	inside=$((offsets[0] + 128))
	write version=0x11 order='>' mtime=1200000000 spu=1 <<-END
		$in_app/$EVENT.all.all.0 offset=$inside 0x80=2
		$in_app/$EVENT.all.all.1 offset=0 0x80=1
	END
	[ "$(rows)" = "[unknown]=2 [unknown]=1" ]
	holds "$(opsis report)" "no SPU program"
}

@test "another mtime withholds names at the live path, and is noted for a copy" {
	make_app
	one_file
	lacks "$(opsis report)" mtime
	touch app
	[ "$(rows)" = "[unknown]=10" ]
	holds "$(opsis report)" "has another mtime"
	[ "$(rows --root /)" = "[unknown]=10" ]
	mkdir -p "root$PWD" a/deep b
	cp app "root$PWD"
	cp app a/deep
	for where in --root=root --image-path=a,b; do
		[ "$(rows $where)" = "ppe_first=7 ppe_second=3" ]
		holds "$(opsis report $where | head -n 1)" "mtime differs"
	done
	cp app b
	holds "$(opsis report --image-path a,b)" "neither has its mtime"
	touch -d @1200000000 b/app
	holds "$(opsis report --image-path a,b | head -n 1)" "100.0% named, "
}

@test "kernel samples take their names from a vmlinux, a module or a saved kallsyms" {
	make_app
	mkdir kernel
	cp -p app kernel/vmlinux
	printf 'int first(int a) { return a * 3; }\nint second(int a) { return a * 5; }\n' >module.c
	gcc -c module.c -o kernel/snd-pcm.ko
	printf 'ffffffff81000000 T _stext\nffffffff81000100 T do_work\nffffffff81000200 T _etext\n' >kernel/kallsyms
	write kernel=1 <<-END
		$app/{dep}/{kern}/vmlinux/$EVENT.all.all.all mtime=1200000000 0=50 0x80=40
		$app/{dep}/{kern}/snd_pcm/$EVENT.all.all.all 0x$(nm kernel/snd-pcm.ko | sed -n 's/ T second//p')=30 0x40=3
		$app/{dep}/{root}/proc/kallsyms/$EVENT.all.all.all 0x108=20
		$app/{dep}/{kern}/no-vmlinux/$EVENT.all.all.all 0x108=10
	END
	[ "$(rows --image-path kernel)" = "ppe_first=50 ppe_second=40 second=30 do_work=20 [unknown]=10 [unknown]=3" ]
	[ "$(json .quality.named)" = 0 ]
	holds "$(opsis report)" "may not be the one that runs now"
}

@test "the specification selects by session, count, unit mask and task" {
	make_app
	write mtime=1200000000 <<-END
		$in_app/$EVENT.7.8.all 0x80=1
		$in_app/CYCLES.500.0.7.9.all 0x80=2
		$in_app/CYCLES.100000.65.all.all.all 0x80=4
	END
	SAMPLES=oprofile_data/samples/monday one_file
	total() { json '[.rows[].samples] | add // 0' "$@"; }
	[ "$(total event:CYCLES)" = 7 ]
	[ "$(total count:500)" = 2 ]
	[ "$(total unit-mask:0x41)" = 4 ]
	[ "$(total tgid:7 count:100000)" = 1 ]
	[ "$(total tid:all)" = 7 ]
	[ "$(total session:monday)" = 10 ]
	[ "$(total session:./oprofile_data/samples/monday)" = 10 ]
	mkdir tmp
	[ "$(TMPDIR=tmp total session:monday,current)" = 17 ]
	[ -z "$(ls tmp)" ]
	[ "$(total session:monday,current session-exclude:current)" = 10 ]
	holds "$(opsis report --by thread,cpu session:monday)" "CPU all, thread all app"
	run -2 opsis report '{' session:monday '}' '{}'
	holds "$output" "opreport --symbols"
	run -1 opsis report session:tuesday
	holds "$output" "no session tuesday"
}

@test "merged sessions keep each count of an event apart" {
	make_app
	one_file
	echo "$in_app/CYCLES.500.0.all.all.all 0x80=4" | SAMPLES=oprofile_data/samples/fast write mtime=1200000000
	opsis import oprofile_data session:./oprofile_data/samples/fast
	[ "$(rows count:500)" = "ppe_first=4" ]
	run -0 opreport -l --session-dir opsis_data
	[[ $output == *"count 500"*"count 100000"* ]]
	[[ $output =~ 4\ +100.000\ +7\ +70.0000\ +ppe_first ]]
}

@test "a program is selected by a relative path, or through a link" {
	make_app
	one_file
	mkdir links
	ln -s ../app links/tool
	for word in links/tool image:links/../app "lib-image:$PWD/links/tool"; do
		[ "$(rows "$word")" = "ppe_first=7 ppe_second=3" ]
	done
	[ "$(rows image-exclude:links/tool)" = "" ]
}

@test "an archive may hold the session at the path that it was recorded in" {
	make_app
	SAMPLES=saved/home/me/data/samples/current one_file
	mkdir -p "saved$PWD"
	mv app "saved$PWD"
	[ "$(rows archive:saved --session-dir /home/me/data)" = "ppe_first=7 ppe_second=3" ]
}

@test "a call that ends a function belongs to that function, at either end of an arc" {
	make_app
	write mtime=1200000000 <<-END
		$in_app/TIMER.0.0.all.all.all 0x104=5
		$in_app/{cg}/$app/TIMER.0.0.all.all.all 0x10000000104=5 0x11000000100=5
	END
	run -0 opreport -c
	holds "$output" "Profiling through timer interrupt"
	[ "$(grep -c '^  5 .* ppe_first$' <<<"$output")" = 2 ]
}

@test "a callee is the build that its own program used" {
	make_app
	for use in a:1200000000 b:5 c:1200000000; do
		from="{root}/${use%:*}/{dep}"
		echo "$from/$app/$EVENT.all.all.all mtime=${use#*:} 0x80=5"
		echo "$from/{root}/${use%:*}/{cg}/$app/$EVENT.all.all.all 0x1000000080=5"
	done | write
	holds "$(opreport -c image:a)" ppe_first
	lacks "$(opreport -c image:b)" ppe_first
}

@test "counts that no sum can hold are refused" {
	make_app
	echo "$in_app/CYCLES.4294967295.0.all.all.all 0x80=4294967295" | write
	run -1 opsis report
	holds "$output" "counts over 2^63 events"
}

@test "lost samples are counted" {
	make_app
	one_file
	mkdir oprofile_data/samples/current/stats
	for file in total_samples=10 lost_kernel=2 lost_records_by_kernel=3 lost_bt_no_mapping=40; do
		printf %s "${file#*=}" >"oprofile_data/samples/current/stats/${file%=*}"
	done
	[ "$(json .quality.lost)" = 5 ]
	holds "$(opsis report)" "the profiler that recorded this lost 5 samples"
}

@test "real sessions keep their names, arcs and generated code when merged into one" {
	need_oprofile_data
	cp -r "$OPROFILE_DATA"/{jit,callgraph} .
	chmod -R u+w jit callgraph
	# As oparchive leaves it.
	find jit/archive/var -name '*.jo' -delete
	arcs=$(opreport -c archive:callgraph/archive 2>/dev/null)
	before=$(disk_state)
	[ "$(rows archive:jit/archive)" = "jit_alpha=376 jit_beta=188 interpret=126 [unknown]=95" ]
	[ "$(disk_state)" = "$before" ]
	opsis import jit/archive archive:callgraph/archive
	rm -r jit callgraph
	[ "$(rows)" = "leaf=445 jit_alpha=376 jit_beta=188 interpret=126 [unknown]=95 middle=75" ]
	[ "$(opreport -c image:callgraph 2>/dev/null)" = "$arcs" ]
}

@test "a recording, an OProfile session and a CSV file merge into one, with nothing lost" {
	need_sampling
	make_app
	one_file
	compile regions.c regions -I"$WORKLOADS/../../libitt" bin/agents/libopsis-itt.a
	opsis record --session-dir recorded ./regions burst 300000 >/dev/null
	echo app,0x180,20 >more.csv
	opsis import recorded oprofile_data more.csv recorded
	doubled() { awk '{ $NF *= 2; print }' | sort; }
	event=$(json '.rows[0].event' --session-dir recorded)
	[ "$(folded --event "$event" | sort)" = "$(folded --session-dir recorded | doubled)" ]
	[ "$(json '.rows[0].count' --regions)" = 600000 ]
	[ "$(rows event:CYCLES)" = "ppe_first=7 ppe_second=3" ]
	[ "$(rows event:samples)" = "ppe_second=20" ]
	opsis import opsis_data more.csv
	[ "$(rows event:samples)" = "ppe_second=40" ]
	[ "$(rows event:samples session:previous)" = "ppe_second=20" ]
}

@test "a damaged or unknown file names itself and the reason, and earlier sessions stay" {
	make_app
	SAMPLES=good/samples/current one_file
	opsis import good
	opsis import good
	before=$(cd opsis_data && disk_state)
	file=oprofile_data/samples/current/$in_app/$EVENT.all.all.all
	patch() { printf %b "$2" | dd of="$file" bs=1 seek="$1" conv=notrunc status=none; }
	refused() {
		run -1 opsis import good oprofile_data
		holds "$output" "$1"
		holds "$output" "${2:-$file}"
		[ "$(cd opsis_data && disk_state)" = "$before" ]
	}
	one_file
	cp "$file" whole
	truncate -s -1 "$file" && refused "cut short"
	truncate -s 0 "$file" && refused "cut short"
	cp whole "$file" && patch 0 X && refused "not an OProfile sample file"
	cp whole "$file" && patch 4 '\024' && refused "format 0x14"
	cp whole "$file" && patch 76 '\377\377' && refused "claims 65535 entries"
	rm "$file" && mkfifo "$file" && refused "not a regular file"
	rm "$file" && cp whole "$file.orig" && refused "is not named as a sample file"
	run -1 opsis import whole
	holds "$output" "only one of OProfile's sample files"
	run -1 opsis import --session-dir new good absent
	[ ! -e new ]
}

@test "an import beside OProfile's own session leaves that as it was" {
	make_app
	one_file
	before=$(cd oprofile_data/samples && disk_state)
	opimport oprofile_data oprofile_data
	[ "$(cd oprofile_data/samples && disk_state)" = "$before" ]
	[ "$(rows)" = "ppe_first=14 ppe_second=6" ]
}
