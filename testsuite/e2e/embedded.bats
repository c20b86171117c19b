#!/usr/bin/env bats
# Images that are found from their mappings alone.

load common
load embedded

# placed WAY OPERAND...: records private_loader.c, without privileges.
placed() {
	need_unprivileged_sampling
	compile private_loader.c loader
	unprivileged opsis record -q ./loader "$@"
}

holds_no_secret() { run -1 grep -r PAYLOAD-SECRET opsis_data; }

@test "images at offsets in a larger file have their own names and stacks" {
	payload a -DLINKAGE=static
	payload b -DLINKAGE=static
	{ head -c 12352 /dev/zero && cat a.so b.so; } >bundle
	second=$((12352 + $(stat -c %s a.so)))
	placed from_offset bundle:12352 "bundle:$second"
	runs_75_25 a
	runs_75_25 b
	has_hottest_line a_most
	[ "$(json '.rows[] | select(.symbol == "b_most").image')" = "$PWD/bundle@$(printf %#x "$second")" ]
	[ "$(json '[.rows[].symbol] | sort | join(" ")' --image bundle@0x3040)" = "a_most a_rest" ]
	outlives bundle a.so b.so loader
}

@test "an embedded image is stale once its container changes" {
	payload a
	{ head -c 4096 /dev/zero && cat a.so; } >bundle
	placed from_offset bundle:4096
	has_hottest_line a_most
	payload a -O1
	{ head -c 4096 /dev/zero && cat a.so; } >bundle
	run -0 opsis report --debug-info
	holds "$output" a_most
	holds "$output" "has changed"
	lacks "$output" payload.c
}

@test "images that an executable carries among its constants and its code" {
	need_unprivileged_sampling
	payload a
	payload b
	compile carrier.c carrier
	unprivileged opsis record -q ./carrier
	runs_75_25 a
	runs_75_25 b
	holds "$(image_of a_most)" first_image
	holds "$(image_of b_most)" second_image
	outlives carrier a.so b.so
}

@test "a stored member of a zip file is named as in the archive" {
	mkdir lib
	payload a
	payload b
	mv a.so b.so lib
	zip -q -0 app.apk lib/b.so lib/a.so
	placed from_offset "app.apk:$(opsis images --format json app.apk | jq '.images[1].offset')"
	runs_75_25 a
	holds "$(image_of a_most)" lib/a.so
	outlives app.apk
}

@test "a library in a memfd keeps its code, symbols and lines in the session" {
	payload a -DLINKAGE=static
	placed from_memfd a.so
	runs_75_25 a
	outlives a.so
	has_hottest_line a_most
	holds "$(objdump -d opsis_data/current/images/*.elf)" "<a_most>:"
	holds_no_secret
}

@test "a memfd that was closed is named from memory" {
	need_slow
	payload a
	payload b
	placed from_closed_memfd a.so b.so
	runs_75_25 a
	outlives a.so b.so
}

@test "memfds with one name are told apart, unless they hold one build" {
	local way
	payload a
	payload b
	payload c -Wl,--build-id=none
	for way in from_memfd ${OPSIS_SLOW_TESTS:+from_closed_memfd}; do
		PAYLOAD_MILLISECONDS=60 placed "$way" a.so b.so a.so c.so
		[ "$(json '[.rows[] | select(.symbol | test("_most")) | "\(.symbol) \(.image)"] | unique | join(",")')" = \
			'a_most /memfd:plugin,b_most /memfd:plugin#2,c_most /memfd:plugin#3' ]
	done
}

@test "a library that was deleted before it was mapped" {
	payload a
	chmod 666 a.so
	placed deleted_first a.so
	runs_75_25 a
	holds "$(image_of a_most)" a.so
}

@test "a library that is deleted while it is mapped keeps its lines" {
	payload a -DLINKAGE=static
	placed deleted_later ./a.so
	runs_75_25 a
	has_hottest_line a_most
	holds_no_secret
}

@test "files that are copied to one place in anonymous memory keep their own samples" {
	payload a -DLINKAGE=static
	payload b -DLINKAGE=static
	placed as_copy a.so b.so
	runs_75_25 a
	runs_75_25 b
	between 0.95 "$(jq -n "$(samples_of a_most) / $(samples_of b_most)")" 1.05
	outlives a.so b.so
	has_hottest_line b_most
	holds_no_secret
}

@test "an image that is loaded to anonymous memory segment by segment" {
	payload a -Wl,--hash-style=gnu
	payload b -Wl,--hash-style=sysv -Wl,-z,noseparate-code
	placed by_segments a.so b.so
	runs_75_25 a
	runs_75_25 b
	outlives a.so b.so
	holds_no_secret
}

@test "text that is moved to huge pages is still its file's" {
	payload a -DLINKAGE=static
	placed onto_huge_pages ./a.so
	runs_75_25 a
	[ "$(image_of a_most)" = "$PWD/a.so" ]
	has_hottest_line a_most
	outlives a.so
}

@test "text that was moved before opsis attached" {
	need_slow
	need_sampling
	payload a -DLINKAGE=static
	compile private_loader.c loader
	PAYLOAD_WAITS=1 in_background ./loader onto_huge_pages ./a.so >said
	wait_until grep moved said
	opsis record -q -p $!
	runs_75_25 a
}

@test "code under a stray ELF magic stays unknown, and is counted" {
	payload a
	placed under_stray_magic a.so
	between 550 "$(samples_of '[unknown]')" 650
	[ "$(samples_of a_most)" = 0 ]
}

@test "an image that is cut short says so, and the rest of the report stands" {
	payload a
	payload b
	{ cat b.so && head -c 9000 a.so; } >bundle
	placed from_offset bundle:0 "bundle:$(stat -c %s b.so)"
	runs_75_25 b
	between 550 "$(samples_of '[unknown]')" 650
	holds "$(opsis report 2>&1)" "cut short"
}

@test "code in a writable segment is named, and is not kept" {
	payload a -Wl,-N,--no-warn-rwx-segments
	placed with_writable_code a.so
	runs_75_25 a
	holds_no_secret
}

@test "the search for a header allocates no memory in the workload" {
	payload a
	between 1 "$(placed high_in_shared_memory a.so)" 600
}

@test "text that is moved to a file, with its header, is still its own file's" {
	payload a -DLINKAGE=static -Wl,-z,noseparate-code
	placed onto_huge_file ./a.so
	runs_75_25 a
	[ "$(image_of a_most)" = "$PWD/a.so" ]
}

@test "functions that memory does not name are explained" {
	payload a -DLINKAGE=static
	placed by_segments a.so
	holds "$(opsis report)" "only its exported names were loaded"
}
