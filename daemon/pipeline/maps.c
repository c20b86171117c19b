#include "daemon/pipeline/maps.h"

#include <sys/sysmacros.h>

/* "START-END PERMISSIONS OFFSET MAJOR:MINOR INODE PATH" */
enum op_maps_line op_maps_parse(char *line, struct op_record *record)
{
	struct op_map_record *map = &record->map;

	map->addresses.start = strtoull(line, &line, 16);
	if (*line != '-')
		return OP_MAPS_INVALID;
	map->addresses.end = strtoull(line + 1, &line, 16);
	if (strlen(line) < strlen(" r-xp"))
		return OP_MAPS_INVALID;
	map->is_writable = line[2] == 'w';
	bool is_code = line[3] == 'x';
	map->file_offset = strtoull(line + strlen(" r-xp"), &line, 16);
	unsigned device_major = (unsigned)strtoul(line, &line, 16);
	unsigned device_minor = (unsigned)strtoul(line + (*line == ':'), &line, 16);
	map->device = makedev(device_major, device_minor);
	map->inode = strtoull(line, &line, 10);
	record->text = line + strspn(line, " ");
	return is_code ? OP_MAPS_CODE : OP_MAPS_DATA;
}
