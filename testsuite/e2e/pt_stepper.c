/*
 * pt_stepper MISHAP PROGRAM [WORD]...
 *
 * Stands in for Processor Trace: single-steps a program from its first hlt, and writes its branches
 * as trace.pt and perf.data. Each hlt is a tick of 10 ms, and nothing else takes time. It prints
 * the program's load address. The mishaps strike from the 7th tick to the 12th, both in a region 3:
 *   none
 *   overflow   the processor drops packets
 *   full       the kernel does
 *   garbage    bytes make no sense
 *   migration  throughout, the thread changes CPU, and a stranger runs its branches on the other
 */
#include <err.h>
#include <intel-pt.h>
#include <inttypes.h>
#include <linux/perf_event.h>
#include <signal.h>
#include <stdio.h>
#include <sys/param.h>
#include <sys/ptrace.h>
#include <sys/user.h>
#include <sys/wait.h>

#include "libop/base/buffer.h"
#include "libop/base/cleanup.h"
#include "libop/base/map.h"

enum {
	TICK = 20000000, /* at 2 GHz */
	TSC_PER_CRYSTAL = 80,
	MTC_PERIOD = 4,
	MTCS_PER_TICK = 125, /* of 15,625: the others are dropped */
	NOMINAL_RATIO = 20,
	CORE_RATIO = 40,
	MISHAP_START = 7,
	MISHAP_END = 12,
	PMU_TYPE = 8,
	PIECE_BYTES = 13, /* so that packets are split */
};
#define FIRST_TSC (UINT64_C(1280) << 47) /* beyond the 56 bits of a packet */
#define COUNTER_BASE 0x1122334400000000

static struct cpu {
	struct op_buffer trace;
	uint64_t last_ip;
} cpus[2];
static struct op_buffer records;
static unsigned current_cpu, ticks;
static const char *mishap;
static bool is_dropping;
static pid_t child;

static bool is(const char *name)
{
	return !strcmp(mishap, name);
}

static uint64_t tsc(void)
{
	return FIRST_TSC + (uint64_t)ticks * TICK;
}

static void put(struct cpu *cpu, struct pt_packet packet)
{
	uint8_t bytes[16];
	struct pt_config config = { sizeof(config), bytes, bytes + sizeof(bytes) };
	struct pt_encoder *encoder = pt_alloc_encoder(&config);
	int size = pt_enc_next(encoder, &packet);

	if (size < 0)
		errx(1, "cannot encode a packet of type %d", packet.type);
	if (!is_dropping)
		op_buffer_bytes(&cpu->trace, bytes, (size_t)size);
	pt_free_encoder(encoder);
}

/* Each compression in turn, where it can express the address. */
static void put_ip(struct cpu *cpu, enum pt_packet_type type, uint64_t ip)
{
	static const struct {
		enum pt_ip_compression code;
		unsigned bits;
	} forms[] = { { pt_ipc_update_16, 16 },
		      { pt_ipc_update_32, 32 },
		      { pt_ipc_sext_48, 48 },
		      { pt_ipc_update_48, 48 },
		      { pt_ipc_full, 63 } };
	static size_t turn;
	size_t form = turn++ % OP_COUNT_OF(forms);

	while ((ip ^ cpu->last_ip) >> forms[form].bits)
		form++;
	put(cpu, (struct pt_packet){ type, .payload.ip = { forms[form].code, ip } });
	if (!is_dropping)
		cpu->last_ip = ip;
}

static void put_psb(struct cpu *cpu)
{
	put(cpu, (struct pt_packet){ ppt_psb });
	put(cpu, (struct pt_packet){ ppt_tsc, .payload.tsc = { tsc() << 8 >> 8 } });
	put(cpu,
	    (struct pt_packet){ ppt_tma, .payload.tma = { (uint16_t)(tsc() / TSC_PER_CRYSTAL) } });
	put(cpu, (struct pt_packet){ ppt_cbr, .payload.cbr = { CORE_RATIO } });
	put(cpu, (struct pt_packet){ ppt_psbend });
	if (!is_dropping)
		cpu->last_ip = 0;
}

static void put_branch(uint64_t target)
{
	static unsigned turn;
	struct cpu *cpu = &cpus[current_cpu];

	put_ip(cpu, ppt_tip, target);
	if (is("migration"))
		put_ip(&cpus[!current_cpu], ppt_tip, target);
	if (++turn % 7 == 0) { /* an interrupt */
		put_ip(cpu, ppt_fup, target);
		put(cpu, (struct pt_packet){ ppt_tip_pgd });
		put_ip(cpu, ppt_tip_pge, target);
	}
}

#define WORDS(...) (const uint64_t[]){ __VA_ARGS__ }, sizeof((const uint64_t[]){ __VA_ARGS__ })

static void put_header(uint32_t type, uint16_t misc, size_t size)
{
	struct perf_event_header header = { type, misc, (uint16_t)(sizeof(header) + size) };

	op_buffer_bytes(&records, &header, sizeof(header));
}

static uint64_t task(pid_t pid)
{
	return op_pair((uint32_t)pid, (uint32_t)pid);
}

static void put_record(uint32_t type, uint16_t misc, pid_t pid, unsigned cpu, const char *text,
		       const uint64_t *words, size_t size)
{
	uint64_t trailer[] = { task(pid), tsc() / 2, cpu };
	char padded[1024] = "";
	size_t text_size = text ? (strlen(text) + 8) / 8 * 8 : 0;

	snprintf(padded, sizeof(padded), "%s", text ?: "");
	put_header(type, misc, size + text_size + sizeof(trailer));
	op_buffer_bytes(&records, words, size);
	op_buffer_bytes(&records, padded, text_size);
	op_buffer_bytes(&records, trailer, sizeof(trailer));
}

static void put_sideband(void)
{
	char line[1024];
	bool is_first = true;

	put_header(70, 0, 17 * sizeof(uint64_t));
	op_buffer_bytes(&records, WORDS(1, PMU_TYPE, 1, 1, 0, 1, 1 << 10, 1 << 11, 3, 0, 1, 1 << 9,
					0xf << 14, TSC_PER_CRYSTAL, 1, 2, NOMINAL_RATIO));
	put_record(PERF_RECORD_COMM, PERF_RECORD_MISC_COMM_EXEC, child, 0, "markers",
		   WORDS(task(child)));
	snprintf(line, sizeof(line), "/proc/%d/maps", child);
	FILE *maps = fopen(line, "r");
	while (maps && fgets(line, sizeof(line), maps)) {
		char *rest, *path = strchr(line, '/');
		uint64_t start = strtoull(line, &rest, 16), end = strtoull(rest + 1, &rest, 16);

		if (OP_EXCHANGE(is_first, false))
			printf("%#" PRIx64 "\n", start);
		if (path && rest[3] == 'x')
			put_record(PERF_RECORD_MMAP2, PERF_RECORD_MISC_USER, child, 0,
				   strsep(&path, "\n"),
				   WORDS(task(child), start, end - start,
					 strtoull(rest + 5, NULL, 16), 0, 0, 0, 0));
	}
	if (maps)
		fclose(maps);
	put_record(PERF_RECORD_ITRACE_START, 0, child, 0, NULL, WORDS(task(child)));
	put_psb(&cpus[0]);
}

static void migrate(void)
{
	current_cpu = !current_cpu;
	for (unsigned cpu = 0; cpu < 2; cpu++) {
		put_record(PERF_RECORD_SWITCH_CPU_WIDE, 0, child + (cpu != current_cpu), cpu, NULL,
			   WORDS(0));
		put_psb(&cpus[cpu]);
	}
}

/* Each kind of timing packet in turn. */
static void pass_time(struct cpu *cpu)
{
	/* A PSB would end the garbage early. */
	if (ticks % 3 == 0 && !(is("garbage") && ticks > MISHAP_START && ticks < MISHAP_END))
		put_psb(cpu);
	for (uint64_t left = MTCS_PER_TICK; ticks % 3 == 1 && left--;) {
		uint64_t crystal = (tsc() - left * (TICK / MTCS_PER_TICK)) / TSC_PER_CRYSTAL;

		put(cpu, (struct pt_packet){ ppt_mtc,
					     .payload.mtc = { (uint8_t)(crystal >> MTC_PERIOD) } });
	}
	if (ticks % 3 == 2)
		put(cpu, (struct pt_packet){ ppt_cyc, .payload.cyc = { (uint64_t)TICK * CORE_RATIO /
								       NOMINAL_RATIO } });
}

static void tick(uint64_t ip)
{
	struct cpu *cpu = &cpus[0];

	ticks++;
	if (is("migration")) {
		migrate();
		return;
	}
	pass_time(cpu);
	if (is("none") || (ticks != MISHAP_START && ticks != MISHAP_END))
		return;
	if (ticks == MISHAP_END) {
		is_dropping = false;
		if (is("overflow")) {
			put(cpu, (struct pt_packet){ ppt_ovf });
			put_ip(cpu, ppt_fup, ip);
		}
		put_psb(cpu);
		return;
	}
	if (is("full")) {
		op_buffer_bytes(&cpu->trace, "\xcd\x01", 2); /* the start of a TIP */
		put_record(PERF_RECORD_AUX, 0, child, 0, NULL,
			   WORDS(0, cpu->trace.size, PERF_AUX_FLAG_TRUNCATED));
	}
	if (is("garbage"))
		op_buffer_bytes(&cpu->trace, "\x02\xff", 2);
	else
		is_dropping = true;
}

/* Do what this processor may not, and return the instruction's size; else 0. */
static unsigned emulate(uint64_t code, struct user_regs_struct *regs)
{
	struct pt_packet write = { ppt_ptw, .payload.ptw = { regs->rcx, 1 } };

	if ((uint8_t)code == 0xf4) {
		tick(regs->rip);
		return 1;
	}
	if ((uint16_t)code == 0x310f) { /* rdtsc */
		regs->rax = ticks << 16;
		regs->rdx = COUNTER_BASE >> 32;
		return 2;
	}
	if ((uint16_t)code == 0xa20f) { /* cpuid: leaves up to 0x14, which has PTWRITE */
		regs->rax = (uint32_t)regs->rax ? 0 : 0x14;
		regs->rbx = 1 << 4;
		regs->rcx = regs->rdx = 0;
		return 2;
	}
	if (code << 24 >> 24 == 0xe1ae0f48f3) {
		put(&cpus[current_cpu], write);
		return 5;
	}
	if (code << 16 >> 16 != 0x042464ae0ff3)
		return 0;
	write.payload.ptw = (struct pt_packet_ptw){ (uint32_t)ptrace(PTRACE_PEEKDATA, child,
								     regs->rsp + 4, 0) };
	put(&cpus[current_cpu], write);
	return 6;
}

/* A return, or an indirect call or jump. */
static bool is_indirect(uint64_t code)
{
	if ((uint8_t)code == 0x3e) /* notrack */
		code >>= 8;
	unsigned operation = code >> 11 & 7;
	return (uint8_t)code == 0xc3 ||
	       ((uint8_t)code == 0xff && (operation == 2 || operation == 4));
}

static int step_to_end(void)
{
	struct user_regs_struct regs;
	bool has_branched = false;
	int status;

	do {
		ptrace(PTRACE_GETREGS, child, 0, &regs);
		if (has_branched)
			put_branch(regs.rip);

		uint64_t code = (uint64_t)ptrace(PTRACE_PEEKTEXT, child, regs.rip, 0);
		for (unsigned size; (size = emulate(code, &regs));) {
			regs.rip += size;
			ptrace(PTRACE_SETREGS, child, 0, &regs);
			code = (uint64_t)ptrace(PTRACE_PEEKTEXT, child, regs.rip, 0);
		}
		has_branched = is_indirect(code);
		ptrace(PTRACE_SINGLESTEP, child, 0, 0);
		waitpid(child, &status, 0);
	} while (WIFSTOPPED(status) && WSTOPSIG(status) == SIGTRAP);
	return status;
}

static void put_pieces(unsigned cpu)
{
	const struct op_buffer *trace = &cpus[cpu].trace;

	for (size_t at = 0; at < trace->size; at += PIECE_BYTES) {
		uint8_t padded[roundup(PIECE_BYTES, 8)] = { 0 };

		memcpy(padded, trace->bytes + at, MIN(PIECE_BYTES, trace->size - at));
		put_header(71, 0, 5 * sizeof(uint64_t));
		op_buffer_bytes(&records,
				WORDS(sizeof(padded), at, tsc(), op_pair(UINT32_MAX, cpu), cpu));
		op_buffer_bytes(&records, padded, sizeof(padded));
	}
}

static void save(const char *path, const struct op_buffer *contents)
{
	FILE *file = fopen(path, "w");

	if (!file || !fwrite(contents->bytes, contents->size, 1, file) || fclose(file))
		err(1, "%s", path);
}

static void save_perf_data(void)
{
	OP_AUTO_BUFFER struct op_buffer file = { 0 };
	struct perf_event_attr attr = { PMU_TYPE, sizeof(attr), MTC_PERIOD << 14 | 0x2603,
					.sample_type = PERF_SAMPLE_TID | PERF_SAMPLE_TIME |
						       PERF_SAMPLE_CPU,
					.sample_id_all = true };
	uint64_t header_size = 104, event_size = sizeof(attr) + 16;

	put_pieces(0);
	put_pieces(1);
	op_buffer_bytes(&file, "PERFILE2", 8);
	op_buffer_bytes(&file, WORDS(header_size, event_size, header_size, event_size,
				     header_size + event_size, records.size, 0, 0, 0, 0, 0, 0));
	op_buffer_bytes(&file, &attr, sizeof(attr));
	op_buffer_bytes(&file, WORDS(0, 0));
	op_buffer_bytes(&file, records.bytes, records.size);
	save("perf.data", &file);
}

int main(int count, char **words)
{
	int status;

	mishap = words[1];
	if (!(child = fork())) {
		/* Lazy binding would take thousands of steps. */
		ptrace(PTRACE_TRACEME, 0, 0, 0);
		execve(words[2], words + 2, (char *[]){ strdup("LD_BIND_NOW=1"), NULL });
		_exit(127);
	}
	waitpid(child, &status, 0);
	ptrace(PTRACE_SETOPTIONS, child, 0, PTRACE_O_EXITKILL);
	ptrace(PTRACE_CONT, child, 0, 0);
	waitpid(child, &status, 0);
	if (!WIFSTOPPED(status))
		errx(1, "%s did not reach a hlt", words[2]);
	put_sideband();
	if ((status = step_to_end()))
		errx(1, "%s ended with status %#x", words[2], (unsigned)status);
	save("trace.pt", &cpus[0].trace);
	save_perf_data();
	return 0;
}
