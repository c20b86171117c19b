#include "libimport/oprofile/images.h"

#include <inttypes.h>
#include <sys/param.h>

#include "libimport/oprofile/locate.h"
#include "libop/base/file.h"
#include "libop/image/kallsyms.h"

#define NO_KERNEL_IMAGE "/no-vmlinux"

/* An SPU that waits for the PPE runs a stub on its stack, and these keys stand for that. */
static const struct op_symbol spu_stack = { { 0x10000000, 0x10000000 + 0x3ffff },
					    .name = "__send_to_ppe(stack)" };

void op_odb_images_free(struct op_odb_images *images)
{
	op_vec_each(image, &images->all)
		op_import_namer_free(&image->namer);
	op_vec_free(&images->all);
	op_odb_image_map_free(&images->ids);
	op_index_map_free(&images->ids_by_path);
	op_members_free(&images->members);
}

static struct op_error *read_kallsyms(const char *path, struct op_import_namer *namer)
{
	struct op_kallsyms kallsyms = { 0 };
	struct op_error *error = op_kallsyms_read(path, &kallsyms);
	uint64_t start = 0;

	op_vec_each(symbol, &kallsyms.symbols) {
		if (!strcmp(symbol->name, "_stext"))
			start = symbol->address.value;
	}
	if (!error && !start)
		error = op_error_remedy(op_error_new(OP_EREFUSED, "%s shows no addresses", path),
					"read the session as root");
	if (!error)
		error = op_kallsyms_table(&kallsyms, "", (struct op_range){ start, UINT64_MAX },
					  &namer->table_bytes);
	op_buffer_free(&kallsyms.text);
	op_vec_free(&kallsyms.symbols);
	return error ?: op_import_namer_use_table(namer);
}

/* OProfile stores nothing that tells one kernel from another. */
static struct op_error *read_kernel_names(struct op_odb_images *images, struct op_odb_image *image)
{
	OP_AUTO_VEC op_candidate_vec candidates = { 0 };
	struct op_image_header *header = &op_import_namer_file(&image->namer)->header;

	OP_TRY(op_search_candidates(images->search, OP_ODB_KALLSYMS,
				    op_session_text(images->session), &candidates));
	op_vec_each(candidate, &candidates) {
		if (candidate->is_live && !images->is_from_this_boot)
			continue;
		header->is_unverified = !candidate->is_live;
		return read_kallsyms(candidate->path, &image->namer);
	}
	return op_error_remedy(
		op_error_new(OP_ENOTFOUND, "its kernel may not be the one that runs now"),
		"save that kernel's " OP_ODB_KALLSYMS " as 'kallsyms' in a folder of --image-path");
}

/* A kernel's keys count from its text, and a module's other sections lie anywhere. */
static struct op_error *find_kernel_text(struct op_odb_image *image, const struct op_image *elf)
{
	GElf_Shdr text;

	if (!op_image_section(elf, ".text", &text))
		return op_error_new(OP_ECORRUPT, "%s has no .text",
				    op_image_info(elf)->source.path);
	image->keys =
		op_image_info(elf)->is_relocatable ? OP_KEYS_FROM_SECTION : OP_KEYS_FROM_ADDRESS;
	image->text = (struct op_segment){ { text.sh_offset, text.sh_offset + text.sh_size },
					   text.sh_addr };
	return NULL;
}

static struct op_error *name_spu_image(struct op_odb_images *images, struct op_odb_image *image,
				       const struct op_image *elf)
{
	struct op_sample_file *file = op_import_namer_file(&image->namer);
	const char *member;

	if (OP_EXCHANGE(images->container, file->header.path) != file->header.path)
		op_members_free(&images->members);
	OP_TRY(op_members_name(&images->members, elf, &member));
	OP_TRY_ALLOC(file->header.member =
			     op_pool_string(op_session_text(images->session), member));
	return op_vec_push(&file->symbols, spu_stack);
}

static struct op_error *read_file(struct op_odb_images *images, struct op_odb_image *image,
				  const struct op_odb_image_key *key)
{
	OP_AUTO(op_image_close) struct op_image *elf = NULL;
	struct op_image_header *header = &op_import_namer_file(&image->namer)->header;
	struct op_odb_location found;

	OP_TRY(op_odb_locate(images->search, key->name.path, key->mtime,
			     op_session_text(images->session), &found));
	OP_TRY(key->is_spu ? op_odb_open_spu(found.path, key->embedded_offset, &elf)
			   : op_import_open_elf(found.path, 0, &elf));
	if (key->is_kernel)
		OP_TRY(find_kernel_text(image, elf));
	OP_TRY(op_import_namer_read_elf(&image->namer, elf));
	header->kind = OP_IMAGE_FILE;
	header->found_at = found.path == header->path ? "" : found.path;
	header->is_unverified = found.is_unverified;
	return key->is_spu ? name_spu_image(images, image, elf) : NULL;
}

/*
 * The symbols of a .jo have no sizes, and it has zeros where no code was registered. Those are
 * nobody's. A method that came without its code is all zeros, and keeps its reach.
 */
static struct op_error *drop_unregistered_code(struct op_import_namer *namer,
					       const struct op_image *elf)
{
	struct op_symtab_piece *pieces = (struct op_symtab_piece *)namer->table.at;
	OP_AUTO_BUFFER struct op_buffer code = { 0 };

	for (size_t i = 0; i < namer->table.count; i++) {
		struct op_range *offsets = &pieces[i].offsets;
		size_t size =
			(size_t)MIN(offsets->end - offsets->start, op_image_info(elf)->source.size);
		const uint8_t *bytes = op_buffer_room(&code, size + 1);

		OP_TRY_ALLOC(bytes);
		if (!op_image_read(elf, (struct op_file_offset){ offsets->start }, code.bytes,
				   size))
			continue;
		while (size && !bytes[size - 1])
			size--;
		if (size)
			offsets->end = offsets->start + size;
	}
	return NULL;
}

static struct op_error *read_jit_file(struct op_odb_image *image, const char *path)
{
	OP_AUTO(op_image_close) struct op_image *elf = NULL;
	struct op_image_header *header = &op_import_namer_file(&image->namer)->header;

	OP_TRY(op_import_open_elf(path, 0, &elf));
	OP_TRY(op_import_namer_read_elf(&image->namer, elf));
	header->kind = OP_IMAGE_GENERATED;
	header->found_at = path;
	header->is_kept = true;
	image->keys = OP_KEYS_FROM_ADDRESS;
	return drop_unregistered_code(&image->namer, elf);
}

/* Returns why it has no names. */
static struct op_error *read_image(struct op_odb_images *images, struct op_odb_image *image,
				   const struct op_odb_image_key *key, const char *jit_file)
{
	if (jit_file)
		return read_jit_file(image, jit_file);
	if (key->name.jit_file)
		return op_error_new(OP_ENOTFOUND, "that code is in no file, and no agent named it");
	if (!key->is_kernel)
		return read_file(images, image, key);
	if (!strcmp(key->name.path, NO_KERNEL_IMAGE))
		return op_error_new(OP_ENOTFOUND, "it was recorded without the kernel's names");
	return strcmp(key->name.path, OP_ODB_KALLSYMS) ? read_file(images, image, key)
						       : read_kernel_names(images, image);
}

static struct op_error *add_image(struct op_odb_images *images, const struct op_odb_image_key *key,
				  const char *jit_file)
{
	enum op_image_kind kind = key->is_kernel ? OP_IMAGE_KERNEL : OP_IMAGE_FILE;

	OP_TRY(op_vec_extend(&images->all, images->all.count + 1));
	struct op_odb_image *image = op_vec_last(&images->all);
	OP_TRY(op_import_namer_init(&image->namer, images->session,
				    key->name.jit_file ? OP_IMAGE_ANONYMOUS : kind,
				    key->name.path));
	op_import_namer_file(&image->namer)->header.embedded_offset = key->embedded_offset;
	return op_import_namer_give_up(&image->namer, read_image(images, image, key, jit_file));
}

static struct op_error *find_or_add(struct op_odb_images *images, struct op_odb_image_key key,
				    const char *jit_file, uint32_t *id)
{
	uint32_t *known;

	OP_TRY(op_odb_image_map_slot(&images->ids, key, (uint32_t)images->all.count, &known));
	*id = *known;
	OP_TRY(op_index_map_slot(&images->ids_by_path, (uintptr_t)key.name.path, *id, &known));
	return *id == images->all.count ? add_image(images, &key, jit_file) : NULL;
}

/* All the ranges of a process that has a .jo are that one image. */
static struct op_error *find_range(struct op_odb_images *images, struct op_odb_image_key key,
				   uint32_t *id)
{
	struct op_odb_image_key whole = { 0 };
	const char *jit_file;
	uint32_t *known;

	OP_TRY(op_odb_locate_jit_file(images->search, images->folder, key.name.jit_file,
				      op_session_text(images->session), &jit_file,
				      &whole.name.path));
	if (!jit_file)
		return find_or_add(images, key, NULL, id);
	whole.name.jit_file = key.name.jit_file;
	OP_TRY(find_or_add(images, whole, jit_file, id));
	return op_odb_image_map_slot(&images->ids, key, *id, &known);
}

struct op_error *op_odb_images_find(struct op_odb_images *images, struct op_odb_image_key key,
				    uint32_t *id)
{
	if (key.name.jit_file)
		key = (struct op_odb_image_key){ key.name };
	if (key.name.jit_file && !op_odb_image_map_find(&images->ids, key))
		return find_range(images, key, id);
	return find_or_add(images, key, NULL, id);
}

struct op_error *op_odb_images_find_by_path(struct op_odb_images *images,
					    struct op_odb_image_key key, uint32_t *id)
{
	const uint32_t *known = op_index_map_find(&images->ids_by_path, (uintptr_t)key.name.path);

	if (!known || key.name.jit_file)
		return op_odb_images_find(images, key, id);
	*id = *known;
	return NULL;
}

struct op_error *op_odb_images_place(struct op_odb_images *images, uint32_t id,
				     uint64_t anonymous_start, uint64_t key, struct op_frame *place)
{
	struct op_odb_image *image = &images->all.at[id];
	const struct op_sample_file *file = &images->session->images.at[id];
	struct op_range text = image->text.offsets;
	uint64_t start =
		file->header.kind == OP_IMAGE_GENERATED ? anonymous_start : image->text.address;

	*place = (struct op_frame){ id, OP_NOWHERE };
	if (image->keys == OP_KEYS_ARE_OFFSETS)
		place->offset.value = key;
	else if (image->keys == OP_KEYS_FROM_ADDRESS)
		op_segments_offset(&file->segments, (struct op_image_addr){ start + key },
				   &place->offset);
	else if (key < text.end - text.start)
		place->offset.value = text.start + key;
	return op_import_namer_hit(&image->namer, place->offset);
}
