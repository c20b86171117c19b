#include <inttypes.h>
#include <sys/param.h>

#include "libop/session/lookup.h"
#include "utils/format/xml_document.h"

typedef OP_VEC(const struct op_grid_entry *) entry_vec;

static void write_address(const struct op_xml_document *document, const char *attribute,
			  struct op_image_addr address)
{
	fprintf(document->page->out, " %s=\"%0*" PRIx64 "\"", attribute, document->address_digits,
		address.value);
}

/* Its file is left out where it is `usual_file`. */
static void write_source(struct op_page *page, struct op_place place, const char *usual_file)
{
	if (!*place.file)
		return;
	if (strcmp(place.file, usual_file) != 0)
		op_xml_text(page, "file", place.file);
	op_xml_number(page, "line", place.line);
}

static struct op_error *list_function(struct op_xml_document *document,
				      const struct op_grid_entry *entry, entry_vec *listed)
{
	struct op_xml_function *function = entry ? op_xml_function_of(document, entry) : NULL;
	struct op_page *page = document->page;

	if (!function || !function->id_plus_one || OP_EXCHANGE(function->is_listed, true))
		return NULL;
	op_xml_begin(page, "symboldata");
	op_xml_number(page, "id", function->id_plus_one - 1);
	op_xml_text(page, "name", entry->name);
	write_source(page, entry->place, "");
	if (entry->size)
		write_address(document, "startingaddr", entry->address);
	op_xml_end_empty(page);
	return op_vec_push(listed, entry);
}

static struct op_error *write_symbols(struct op_xml_document *document, entry_vec *listed)
{
	op_xml_open(document->page, "symboltable");
	op_vec_each(row, &document->rows) {
		OP_TRY(list_function(document, row->entry, listed));
		op_vec_each(arc, &row->entry->callers)
			OP_TRY(list_function(document, arc->other, listed));
		op_vec_each(arc, &row->entry->callees)
			OP_TRY(list_function(document, arc->other, listed));
	}
	op_xml_close(document->page, "symboltable");
	return NULL;
}

static void write_use(const struct op_xml_document *document, const struct op_xml_use *use,
		      uint64_t *next_id)
{
	struct op_page *page = document->page;

	op_vec_each(detail, &use->entry->details) {
		struct op_grid_counts counts = op_xml_counts_of(use, detail->counts);

		op_vec_each(count, &counts) {
			op_xml_begin(page, "detaildata");
			op_xml_number(page, "id", (*next_id)++);
			write_address(document, "vmaoffset", detail->address);
			write_source(page, detail->place, use->entry->place.file);
			op_xml_enter(page);
			op_xml_write_count(document, *count, true);
			op_xml_close(page, "detaildata");
		}
	}
}

/* By function, and then as they were written. */
static int compare_uses(const void *left, const void *right)
{
	const struct op_xml_use *const *a = left, *const *b = right;

	return OP_COMPARE((*a)->id, (*b)->id) ?: OP_COMPARE(*a, *b);
}

static struct op_error *write_details(const struct op_xml_document *document)
{
	OP_AUTO_VEC OP_VEC(const struct op_xml_use *) uses = { 0 };
	struct op_page *page = document->page;

	op_vec_each(use, &document->uses)
		OP_TRY(op_vec_push(&uses, use));
	op_vec_sort(&uses, compare_uses);
	op_xml_open(page, "detailtable");
	for (size_t i = 0; i < uses.count;) {
		uint32_t function = uses.at[i]->id;

		op_xml_begin(page, "symboldetails");
		op_xml_number(page, "id", function);
		op_xml_enter(page);
		for (uint64_t next_id = 0; i < uses.count && uses.at[i]->id == function; i++)
			write_use(document, uses.at[i], &next_id);
		op_xml_close(page, "symboldetails");
	}
	op_xml_close(page, "detailtable");
	return NULL;
}

static void write_code(const struct op_xml_document *document, const struct op_image *image,
		       const struct op_grid_entry *entry)
{
	struct op_page *page = document->page;
	struct op_file_offset last = { entry->start.offset.value + entry->size - 1 };
	uint8_t bytes[4096];

	if (!op_image_read(image, last, bytes, 1))
		return;
	op_xml_begin(page, "bytes");
	op_xml_number(page, "id", op_xml_function_of(document, entry)->id_plus_one - 1);
	op_xml_enter(page);
	for (struct op_file_offset at = entry->start.offset; at.value <= last.value;) {
		size_t size = MIN(sizeof(bytes), last.value - at.value + 1);

		if (!op_image_read(image, at, bytes, size))
			break;
		for (size_t i = 0; i < size; i++)
			fprintf(page->out, "%02X", bytes[i]);
		at.value += size;
	}
	op_xml_close(page, "bytes");
}

/* Code that can no longer be read, or is not what was sampled, is left out. */
static void write_bytes(const struct op_xml_document *document, const entry_vec *listed)
{
	OP_AUTO(op_image_close) struct op_image *image = NULL;
	uint32_t opened = OP_NONE;

	op_xml_open(document->page, "bytestable");
	op_vec_each(each, listed) {
		const struct op_grid_entry *entry = *each;

		if (!entry->size)
			continue;
		if (OP_EXCHANGE(opened, entry->start.image) != entry->start.image) {
			op_image_close(OP_TAKE(image));
			op_error_free(op_session_open_image(document->page->profile->session,
							    opened, &image));
		}
		if (image)
			write_code(document, image, entry);
	}
	op_xml_close(document->page, "bytestable");
}

struct op_error *op_xml_write_tables(struct op_xml_document *document)
{
	OP_AUTO_VEC entry_vec listed = { 0 };

	OP_TRY(write_symbols(document, &listed));
	if (!document->page->profile->query->grid.details)
		return NULL;
	OP_TRY(write_details(document));
	write_bytes(document, &listed);
	return NULL;
}
