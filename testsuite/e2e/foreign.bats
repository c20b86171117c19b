#!/usr/bin/env bats
# opsis images and opsis import.

load common
load embedded

# The offsets of the SPU programs fft, blur and sort in the file cell.
make_cell() {
	mapfile -t offsets < <(python3 "$WORKLOADS/make_ppe.py" cell fft blur sort)
}

listed() { opsis images --format json "$2" | jq -r "[.images[] | $1] | join(\" \")"; }
rows() { json '[.rows[] | "\(.symbol)=\(.samples)"] | join(" ")' "$@"; }

@test "images lists the SPU programs in a PPE executable" {
	make_cell
	[ "$(listed .offset cell)" = "0 ${offsets[*]}" ]
	[ "$(listed .name cell)" = " fft blur sort" ]
	size=$(listed 'select(.name == "blur").size' cell)
	tail -c +$((offsets[1] + 1)) cell | head -c "$size" >blur.elf
	run -0 --separate-stderr readelf -aW blur.elf
	[ -z "${stderr?}" ]
	holds "$output" blur_second
	holds "$(opsis images cell | grep blur)" SPU
	[ "$(opsis images --format csv cell | head -n 1)" = offset,size,machine,build_id,name ]
}

@test "images gives the size, build id and name of members of archives" {
	payload a
	payload a_name_of_more_than_16_letters
	members=(a.so a_name_of_more_than_16_letters.so)
	ar rc all.a "${members[@]}"
	tar cf all.tar "${members[@]}"
	zip -q -0 all.zip "${members[@]}"
	for archive in all.*; do
		[ "$(listed .name "$archive")" = "${members[*]}" ]
		[ "$(listed .size "$archive")" = "$(stat -c %s "${members[@]}" | xargs)" ]
		[ "$(listed .build_id "$archive")" = "$(readelf -n "${members[@]}" | sed -n 's/.*Build ID: //p' | xargs)" ]
	done
}

@test "images finds a header wherever the pieces that it reads end" {
	payload a
	for before in 262140 262141 262143 262144 262100; do
		{ head -c $before /dev/zero && cat a.so; } >blob
		[ "$(listed .offset blob)" = $before ]
	done
}

@test "images tells of a stray magic, an image cut short and a range that wraps, and lists the rest" {
	payload a
	cp a.so wraps.so
	printf '\360\377\377\377\377\377\377\377' | dd of=wraps.so bs=1 seek=40 conv=notrunc status=none
	{ printf '\177ELF and so on' && cat wraps.so a.so && head -c 5000 a.so; } >blob
	run -0 --separate-stderr opsis images blob
	[ ${#lines[@]} = 2 ]
	holds "$stderr" "the ELF magic at 0x0 has no valid ELF header"
	holds "$stderr" "the image at 0xe has a part whose range wraps around"
	holds "$stderr" "is cut short"
	printf '%s' 'const char a[] = "\177ELF", b[] = "\177ELF too";' | cc -c -x c -o constants.o -
	run -0 --separate-stderr opsis images constants.o
	holds "$stderr" "(2 such in all) is only data"
	lacks "$stderr" "left out"
}

@test "images refuses what it cannot read, and says when it finds nothing" {
	run -1 opsis images absent
	holds "$output" "No such file"
	mkfifo pipe
	run -1 opsis images pipe
	run -2 opsis images
	echo text >text
	run -0 opsis images text
	holds "$output" "no ELF image"
}

@test "functions of SPU programs that share addresses are reported under their own images" {
	make_cell
	cat >samples.csv <<-END
		image,embedded_offset,address,samples
		cell,${offsets[0]},0x100,700
		cell,$(printf %#x "${offsets[1]}"),0x100,500
		cell,${offsets[0]},260,50
		cell,${offsets[0]},0x1fc,250
		cell,${offsets[2]},0x180,30
		cell,,0x100,7
	END
	opsis import samples.csv
	[ "$(rows)" = "fft_first=750 blur_first=500 fft_second=250 sort_second=30 ppe_first=7" ]
	[ "$(rows --image fft)" = "fft_first=750 fft_second=250" ]
	[ "$(json '[.rows[].samples] | join(" ")' --images)" = "1000 500 30 7" ]
	holds "$(opsis report | grep blur_first)" " blur "
	before=$(json .rows)
	rm cell
	[ "$(json .rows)" = "$before" ]
	run -1 opsis report --callgraph
	holds "$output" "needs stacks"
}

@test "a report opens each embedded image once" {
	payload a
	cat a.so a.so a.so >blob
	size=$(stat -c %s a.so) address=0x$(nm a.so | sed -n 's/ . a_most//p')
	for i in {1..60}; do echo "blob,$((size * (i % 3))),$((address + i / 3)),1"; done >samples.csv
	opsis import samples.csv samples.csv
	ASAN_OPTIONS=detect_leaks=0 strace -f -o trace -e trace=openat opsis report --by line >table
	holds "$(cat table)" payload.c
	between 1 "$(grep -c '[/"]blob"' trace)" 3
}

@test "import reads a file as people save it" {
	make_cell
	mkdir sub
	printf 'image,address,samples\ncell,0x100,3\ncell,384,1\n' >0.csv
	printf '\357\273\277Run 7;;\r\n\r\n"Samples";Image ;ADDRESS\r\n3;"cell";0X100\r\n;;\r\n1; cell ;384' >1.csv
	printf 'cell\t0\t0x100\t3\rcell\t0\t0x180\t1\r' >2.csv
	printf '# by the probe\nimage,Embedded Offset,address,samples,note\n../cell,,256.0,3.0,x\n../cell,0,0384,1,\n' >sub/3.csv
	for file in ?.csv sub/3.csv; do
		opsis import "$file"
		[ "$(rows)" = "ppe_first=3 ppe_second=1" ]
	done
	opsis import --session-dir piped - <0.csv
	[ "$(rows --session-dir piped)" = "ppe_first=3 ppe_second=1" ]
}

@test "import counts the samples of a bad item as unknown, and says why" {
	make_cell
	head -c $((offsets[0] + 300)) cell >short
	cat >samples.csv <<-END
		cell,${offsets[0]},0x100,100
		cell,${offsets[0]},0x9000,1
		cell,5,0x100,2
		cell,0xffffffffffffffff,0x100,4
		short,${offsets[0]},0x100,8
		absent,0,0x100,16
	END
	run -0 opsis import samples.csv
	holds "$output" "0x9000 are outside its code"
	holds "$output" "cut short"
	holds "$output" "No such file"
	[ "$(samples_of fft_first)" = 100 ]
	[ "$(samples_of '[unknown]')" = 31 ]
}

@test "import refuses a bad row by its line, and leaves the last session" {
	make_cell
	echo cell,0x100,3 >good.csv
	opsis import good.csv
	before=$(cd opsis_data && disk_state)
	for row in cell,1a4,3 cell,0x100,-3 cell,0x100,1.5 cell,0x100,1.000 cell,00000100,3 cell,0x100 ,0x100,3 cell,0x100,1,000 \
		cell,0x10000000000000000,1; do
		printf 'image,address,samples\n\n%s\n' "$row" >bad.csv
		run -1 opsis import good.csv bad.csv
		holds "$output" "bad.csv, line 3: "
	done
	printf 'image,embeded_offset,address,samples\ncell,640,0x100,3\n' >bad.csv
	run -1 opsis import bad.csv
	holds "$output" "'embeded_offset'"
	run -1 opsis import cell
	holds "$output" "not CSV"
	[ "$(cd opsis_data && disk_state)" = "$before" ]
}
