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

/* All that one name can stand for. */
struct named {
	struct named *next;
	__itt_domain domain;
	__itt_string_handle string;
	struct op_itt_counter counter;
	_Atomic uint64_t value;
	_Atomic int event;
	char text[];
};

/* With no lock, a fork can come at any time. */
static struct named *_Atomic buckets[BUCKETS];
static const char *_Atomic event_names[EVENT_LIMIT];
static _Atomic int events;

static struct named *find(const char *text, size_t length)
{
	struct named *_Atomic *bucket = &buckets[XXH3_64bits(text, length) % BUCKETS];
	struct named *first = *bucket, *made = NULL;

	do {
		for (struct named *each = first; each; each = each->next) {
			if (!strncmp(each->text, text, length) && !each->text[length]) {
				free(made);
				return each;
			}
		}
		if (!made && !(made = calloc(1, sizeof(*made) + length + 1)))
			return NULL;
		made->domain.flags = 1;
		made->domain.nameA = made->string.strA = made->counter.name =
			memcpy(made->text, text, length);
		made->next = first;
	} while (!atomic_compare_exchange_weak(bucket, &first, made));
	return made;
}

static struct named *find_whole(const char *text)
{
	return text ? find(text, strlen(text)) : NULL;
}

__itt_domain *op_itt_domain(const char *name)
{
	struct named *named = find_whole(name);

	return named ? &named->domain : NULL;
}

__itt_string_handle *op_itt_string(const char *name)
{
	struct named *named = find_whole(name);

	return named ? &named->string : NULL;
}

struct op_itt_counter *op_itt_counter(const char *name, int type)
{
	struct named *named = find_whole(name);

	if (!named)
		return NULL;
	named->counter.type = type;
	return &named->counter;
}

_Atomic uint64_t *op_itt_counter_value(const char *name)
{
	struct named *named = find_whole(name);

	return named ? &named->value : NULL;
}

int op_itt_event(const char *name, int length)
{
	struct named *named =
		name && length > 0 ? find(name, strnlen(name, (size_t)length)) : find_whole(name);

	if (named && !named->event && events < EVENT_LIMIT - 1) {
		int event = ++events % EVENT_LIMIT;

		event_names[event] = named->text;
		named->event = event;
	}
	return named ? named->event : 0;
}

const char *op_itt_event_name(int event)
{
	return event > 0 && event < EVENT_LIMIT ? event_names[event] : NULL;
}
