#include "libop/image/dwarf_parts.h"

#include <dwarf.h>
#include <elfutils/libdwelf.h>
#include <limits.h>

#include "libop/base/file.h"
#include "libop/base/guard.h"

/* `name` lies in `folder`, and that beside `image`, unless one of them is absolute. */
static bool is_harmless(const char *image, const char *folder, const char *name)
{
	OP_AUTO_FREE char *real = realpath(image, NULL);
	OP_AUTO_CLOSE int fd = -1;
	char path[3 * PATH_MAX];

	folder = *name == '/' ? "/" : folder;
	image = *folder == '/' || !real ? "" : real;
	snprintf(path, sizeof(path), "%.*s%s/%s", (int)(op_path_base(image) - image), image, folder,
		 name);
	struct op_error *error = op_guard_open(AT_FDCWD, path, OP_OWN_CHOICE, &fd);
	bool is_refused = error && error->code == OP_EREFUSED;

	op_error_free(error);
	return !is_refused;
}

static const char *string_of(Dwarf_Die *unit, unsigned name)
{
	Dwarf_Attribute attribute;

	return dwarf_formstring(dwarf_attr(unit, name, &attribute));
}

bool op_dwarf_may_seek_split_part(Dwarf_Die *unit, const char *path)
{
	const char *name = string_of(unit, DW_AT_dwo_name) ?: string_of(unit, DW_AT_GNU_dwo_name);

	return !name || (is_harmless(path, ".", name) &&
			 is_harmless(path, string_of(unit, DW_AT_comp_dir) ?: ".", name));
}

bool op_dwarf_may_seek_shared_part(Dwarf *dwarf, const char *path)
{
	const char *name;
	const void *id;

	return dwelf_dwarf_gnu_debugaltlink(dwarf, &name, &id) <= 0 || is_harmless(path, ".", name);
}
