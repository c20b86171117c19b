/* An ELF image: a range of bytes in a container file. One thread per image. */
#ifndef OP_IMAGE_IMAGE_H
#define OP_IMAGE_IMAGE_H

#include <gelf.h>

#include "libop/image/identity.h"

struct op_image_source {
	int fd;
	uint64_t embedded_offset;
	uint64_t size;	  /* 0 for a whole file, or for what an embedded image's own tables say */
	const char *path; /* of the container: for errors, and to find debug files beside it */
};

enum op_image_access {
	/* Sections are copied as they are used, so a file that shrinks cannot raise SIGBUS. */
	OP_IMAGE_COPY,
	/* The file is mapped, which suits large sections that are read in part. */
	OP_IMAGE_MAP,
};

struct op_image_info {
	struct op_image_source source;
	struct op_identity identity;
	uint64_t device;
	uint16_t machine; /* EM_* */
	uint8_t word_size;
	bool big_endian;
	struct op_image_addr entry;
	bool is_relocatable;
	bool is_cut_short;	 /* its table of sections is past its end */
	op_segment_vec segments; /* of code; its sections, if it has no program headers */
	op_segment_vec loads;	 /* of code and data */
};

struct op_image;

/* Takes `source.fd`, even on failure. Errors: OP_ECORRUPT if it is not ELF, OP_ESYSTEM. */
OP_MUST_CHECK struct op_error *op_image_open(struct op_image_source source,
					     enum op_image_access access, struct op_image **image);

/* The same for a file that only holds images. It has no ELF handle, sections or segments. */
OP_MUST_CHECK struct op_error *op_image_open_container(struct op_image_source source,
						       struct op_image **image);

/* op_image_open() for a whole, regular file. */
OP_MUST_CHECK struct op_error *op_image_open_path(const char *path, enum op_image_access access,
						  struct op_image **image);

void op_image_close(struct op_image *image);
OP_DEFINE_AUTO(struct op_image *, op_image_close);

const struct op_image_info *op_image_info(const struct op_image *image);
Elf *op_image_elf(const struct op_image *image);

/*
 * OP_EREFUSED if the container's size or time is no longer that of `identity`. Call it after
 * reading tables, to know that they all came from the image that was identified.
 */
OP_MUST_CHECK struct op_error *op_image_check_unchanged(const struct op_image *image,
							const struct op_identity *identity);

/* Stricter: whether even its ctime is as when it was opened. */
bool op_image_is_untouched(const struct op_image *image);

/* The section of that name that has bytes in the file, or NULL. */
Elf_Scn *op_image_section(const struct op_image *image, const char *name, GElf_Shdr *header);

/* The name of the section of code that holds `address`, or NULL. */
const char *op_image_section_name_at(const struct op_image *image, struct op_image_addr address);

/* "" if it has none. It lasts as long as the image. */
const char *op_image_soname(const struct op_image *image);

/* Whether `size` bytes at `offset` could be read. */
bool op_image_read(const struct op_image *image, struct op_file_offset offset, void *bytes,
		   size_t size);

#endif
