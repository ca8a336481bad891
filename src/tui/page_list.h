/* The table of pages. The tabs appear on the screen in this order. */
#pragma once

/* Each line has a page's id, and the struct page_ops that its file in pages/ defines. */
#define EACH_PAGE(PAGE)                      \
	PAGE(PAGE_TASKS, tasks_page)         \
	PAGE(PAGE_CPUS, cpus_page)           \
	PAGE(PAGE_CGROUPS, cgroups_page)     \
	PAGE(PAGE_SOCKETS, sockets_page)     \
	PAGE(PAGE_COUNTERS, counters_page)   \
	PAGE(PAGE_MEMBERS, members_page)     \
	PAGE(PAGE_CPU, cpu_page)             \
	PAGE(PAGE_DETAIL, detail_page)       \
	PAGE(PAGE_TOPDOWN, topdown_page)     \
	PAGE(PAGE_FUNCTIONS, functions_page) \
	PAGE(PAGE_ALERTS, alerts_page)       \
	PAGE(PAGE_SETUP, setup_page)         \
	PAGE(PAGE_READER, reader_page)

#define PAGE_ID(id, ops) id,
enum page_id {
	EACH_PAGE(PAGE_ID) PAGE_COUNT
};
