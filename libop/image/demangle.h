/* C++, Rust and Java symbols as people read them. */
#ifndef OP_IMAGE_DEMANGLE_H
#define OP_IMAGE_DEMANGLE_H

enum op_name_style {
	OP_NAME_FULL,	  /* ns::f<int>(int) const; Rust with its hash */
	OP_NAME_PLAIN,	  /* ns::f<int> */
	OP_NAME_SHORT,	  /* ns::f<> */
	OP_NAME_OVERLOAD, /* ns::f<>(int) const */
	OP_NAME_STABLE,	  /* in full, but Rust without its hash, which changes with each build */
};

/* The caller frees the result; NULL when memory runs out. Other names come back as they are. */
char *op_demangle(const char *symbol, enum op_name_style style);

#endif
