#include "libimport/oprofile/listing.h"

#include <fnmatch.h>

#include "libop/base/file.h"
#include "libop/base/parse.h"

struct walk {
	struct op_odb_listing *listing;
	struct op_pool *text;
	size_t folder_length;
};

static void add_losses(struct op_odb_listing *listing, const char *path)
{
	OP_AUTO_CLOSE int fd = -1;
	char text[24] = "";

	/* Those with "bt_" count lost arcs. */
	if (strstr(op_path_base(path), "lost") && !strstr(op_path_base(path), "bt_") &&
	    op_succeeded(op_file_open_regular(path, &fd)) && read(fd, text, sizeof(text) - 1) > 0)
		listing->lost += strtoull(text, NULL, 10);
}

static struct op_error *add_file(void *context, const char *path)
{
	const struct walk *walk = context;
	const char *inner = path + walk->folder_length + 1;
	struct op_odb_entry entry;

	if (!fnmatch("stats/*", inner, 0))
		add_losses(walk->listing, path);
	if (fnmatch("{@(root|kern)}/*", inner, FNM_EXTMATCH) != 0 || *op_path_base(path) == '.' ||
	    !fnmatch("*.jo", inner, 0))
		return NULL;
	OP_TRY(op_odb_name_parse(inner, path, walk->text, &entry.name));
	OP_TRY_ALLOC(entry.path = op_pool_copy(&walk->listing->paths, path, strlen(path)));
	return op_vec_push(&walk->listing->entries, entry);
}

struct op_error *op_odb_list(const char *folder, struct op_pool *text,
			     struct op_odb_listing *listing)
{
	return op_file_walk(folder, OP_WALK_ALL, add_file,
			    &(struct walk){ listing, text, strlen(folder) });
}

void op_odb_listing_free(struct op_odb_listing *listing)
{
	op_vec_free(&listing->entries);
	op_pool_free(&listing->paths);
}
