// SPDX-License-Identifier: MIT
#include "libjit/agent/java_listing.h"

#include <jvmticmlr.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
	KNOWN_METHODS = 127
};

struct known_method {
	jmethodID id;
	uint32_t name, file;
	jvmtiLineNumberEntry *lines;
	jint line_count;
};

struct lister {
	jvmtiEnv *jvmti;
	struct op_listing *listing;
	struct known_method known[KNOWN_METHODS]; /* a cache, by id */
};

static void release(jvmtiEnv *jvmti, void *memory)
{
	(*jvmti)->Deallocate(jvmti, memory);
}

/*
 * The JVM writes a character past U+FFFF as its two surrogates, of three bytes each. Make that
 * UTF-8, in place. NULL is left alone.
 */
static void join_surrogates(char *text)
{
	unsigned char *to = (unsigned char *)text;

	for (const unsigned char *at = to; at && *at;) {
		if (at[0] != 0xed || (at[1] & 0xf0) != 0xa0 || !at[2] || at[3] != 0xed ||
		    (at[4] & 0xf0) != 0xb0 || !at[5]) {
			*to++ = *at++;
			continue;
		}
		unsigned point = 0x10000U + ((at[1] & 0xfU) << 16 | (at[2] & 0x3fU) << 10 |
					     (at[4] & 0xfU) << 6 | (at[5] & 0x3fU));
		*to++ = (unsigned char)(0xf0 | point >> 18);
		for (int shift = 12; shift >= 0; shift -= 6)
			*to++ = (unsigned char)(0x80 | (point >> shift & 0x3f));
		at += 6;
	}
	if (to)
		*to = 0;
}

/* Add the first `length` bytes of `head`, then the other three, as one string. */
static uint32_t add_joined(struct op_listing *listing, const char *head, size_t length,
			   const char *joint, const char *tail, const char *ending)
{
	char *joined;
	int size = asprintf(&joined, "%.*s%s%s%s", (int)length, head, joint, tail, ending);

	listing->failed |= size < 0;
	if (size < 0)
		return 0;
	uint32_t offset = op_listing_string(listing, joined, (size_t)size);
	free(joined);
	return offset;
}

/* From "Lpackage/Class;" come "package.Class.method(I)V" and "package/Source.java". */
static void add_names(struct op_listing *listing, const char *signature, const char *name,
		      const char *descriptor, const char *source, struct known_method *method)
{
	const char *path = signature + (*signature == 'L');
	const char *slash = strrchr(path, '/');
	size_t length = strcspn(path, ";");

	method->name = add_joined(listing, path, length, ".", name, descriptor);
	for (size_t i = 0; !listing->failed && i < length; i++)
		if (path[i] == '/')
			listing->text[method->name + i] = '.';
	method->file = add_joined(listing, path, slash && source ? (size_t)(slash + 1 - path) : 0,
				  "", source ?: "", "");
}

/* A call that fails has allocated nothing, but may have left anything in its results. */
static char *text_unless(jvmtiError error, char *const *text)
{
	if (error)
		return NULL;
	join_surrogates(*text);
	return *text;
}

static const struct known_method *describe(struct lister *lister, jmethodID id)
{
	struct known_method *method = &lister->known[(uintptr_t)id % KNOWN_METHODS];
	char *name = NULL, *descriptor = NULL, *signature = NULL, *source = NULL;
	jvmtiEnv *jvmti = lister->jvmti;
	jclass owner;

	if (id && method->id == id)
		return method;
	release(jvmti, method->lines);
	*method = (struct known_method){ 0 };
	jvmtiError error = (*jvmti)->GetMethodName(jvmti, id, &name, &descriptor, NULL);
	name = text_unless(error, &name);
	descriptor = text_unless(error, &descriptor);
	if (name && !(*jvmti)->GetMethodDeclaringClass(jvmti, id, &owner))
		signature = text_unless((*jvmti)->GetClassSignature(jvmti, owner, &signature, NULL),
					&signature);
	if (signature) {
		/* Native methods, and classes compiled without them, have no source or lines. */
		source = text_unless((*jvmti)->GetSourceFileName(jvmti, owner, &source), &source);
		if ((*jvmti)->GetLineNumberTable(jvmti, id, &method->line_count, &method->lines))
			*method = (struct known_method){ 0 };
		add_names(lister->listing, signature, name, descriptor, source, method);
		method->id = id;
	}
	release(jvmti, name);
	release(jvmti, descriptor);
	release(jvmti, signature);
	release(jvmti, source);
	return method->id ? method : NULL;
}

/* The table is in no order. The index -1 is the method's entry. */
static uint32_t line_at(const struct known_method *method, jlocation index)
{
	const jvmtiLineNumberEntry *best = NULL;

	for (jint i = 0; i < method->line_count; i++) {
		const jvmtiLineNumberEntry *entry = &method->lines[i];

		if (entry->start_location <= (index < 0 ? 0 : index) &&
		    (!best || entry->start_location > best->start_location))
			best = entry;
	}
	return best ? (uint32_t)best->line_number : 0;
}

static bool add_row(struct lister *lister, uint32_t offset, jint depth, jmethodID id,
		    jlocation index)
{
	const struct known_method *method = describe(lister, id);

	if (method)
		op_listing_row(lister->listing, (struct op_code_row){ offset, (uint32_t)depth,
								      line_at(method, index),
								      method->file, method->name });
	return method;
}

/* How many outer frames two stacks share. Their arrays start with the innermost. */
static jint shared_frames(const PCStackInfo *a, const PCStackInfo *b)
{
	jint shared = 0;

	for (jint i = a->numstackframes, j = b->numstackframes; i-- && j--; shared++)
		if (a->methods[i] != b->methods[j] || a->bcis[i] != b->bcis[j])
			break;
	return shared;
}

/* HotSpot gives each stack with the address after the code that it describes. */
static void add_stacks(struct lister *lister, const struct op_java_code *code,
		       const jvmtiCompiledMethodLoadInlineRecord *record)
{
	uint32_t start = 0;

	for (const PCStackInfo *stack = record->pcinfo, *last = NULL;
	     stack < record->pcinfo + record->numpcs; stack++) {
		jint frames = stack->numstackframes, depth = last ? shared_frames(last, stack) : 0;
		ptrdiff_t end = (const char *)stack->pc - code->start;

		if (end <= (ptrdiff_t)start || frames <= 0)
			continue;
		/* Only a row ends the calls that were inlined deeper. */
		if (last && depth == frames && last->numstackframes > frames)
			depth--;
		while (depth < frames &&
		       add_row(lister, start, depth, stack->methods[frames - 1 - depth],
			       stack->bcis[frames - 1 - depth]))
			depth++;
		last = depth == frames ? stack : NULL;
		start = (uint32_t)end;
	}
	if (start)
		op_listing_row(lister->listing, (struct op_code_row){ start });
}

static const jvmtiCompiledMethodLoadInlineRecord *inline_record(const void *compile_info)
{
	const jvmtiCompiledMethodLoadRecordHeader *header = compile_info;

	while (header && header->kind != JVMTI_CMLR_INLINE_INFO)
		header = header->next;
	return (const void *)header;
}

bool op_java_list(jvmtiEnv *jvmti, const struct op_java_code *code, struct op_listing *listing)
{
	const jvmtiCompiledMethodLoadInlineRecord *record = inline_record(code->compile_info);
	struct lister lister = { jvmti, listing };
	bool named = describe(&lister, code->method);

	if (named && record)
		add_stacks(&lister, code, record);
	for (jint i = 0; named && !record && i < code->location_count; i++)
		add_row(&lister,
			(uint32_t)((const char *)code->locations[i].start_address - code->start), 0,
			code->method, code->locations[i].location);
	for (size_t i = 0; i < KNOWN_METHODS; i++)
		if (lister.known[i].lines)
			release(jvmti, lister.known[i].lines);
	return named;
}
