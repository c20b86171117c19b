// SPDX-License-Identifier: MIT
#include "libitt/handles.h"

#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

enum {
	BUCKETS = 16381,
	EVENT_LIMIT = 1 << 16,
};

/* With no lock, a fork can come at any time. */
static struct op_itt_named *_Atomic buckets[BUCKETS];
static struct op_itt_named *_Atomic event_names[EVENT_LIMIT];
static _Atomic int events;

static struct op_itt_named *find(const char *text, size_t length)
{
	struct op_itt_named *_Atomic *bucket = &buckets[XXH3_64bits(text, length) % BUCKETS];
	struct op_itt_named *first = *bucket, *made = NULL;

	do {
		for (struct op_itt_named *each = first; each; each = each->next) {
			if (!strncmp(each->text, text, length) && !each->text[length]) {
				free(made);
				return each;
			}
		}
		if (!made && !(made = calloc(1, sizeof(*made) + length + 1)))
			return NULL;
		made->domain.flags = 1;
		made->domain.nameA = made->string.strA = memcpy(made->text, text, length);
		made->next = first;
	} while (!atomic_compare_exchange_weak(bucket, &first, made));
	return made;
}

struct op_itt_named *op_itt_named(const char *text)
{
	return text ? find(text, strlen(text)) : NULL;
}

__itt_domain *op_itt_domain(const char *name)
{
	struct op_itt_named *named = op_itt_named(name);

	return named ? &named->domain : NULL;
}

__itt_string_handle *op_itt_string(const char *name)
{
	struct op_itt_named *named = op_itt_named(name);

	return named ? &named->string : NULL;
}

int op_itt_event(const char *name, int length)
{
	struct op_itt_named *named =
		name && length > 0 ? find(name, strnlen(name, (size_t)length)) : op_itt_named(name);

	if (named && !named->event && events < EVENT_LIMIT - 1) {
		int event = ++events % EVENT_LIMIT, none = 0;

		event_names[event] = named;
		/* The first thread's stays, or an end might not pair with its start. */
		atomic_compare_exchange_strong(&named->event, &none, event);
	}
	return named ? named->event : 0;
}

struct op_itt_named *op_itt_named_event(int event)
{
	return event > 0 && event < EVENT_LIMIT ? event_names[event] : NULL;
}
