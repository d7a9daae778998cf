#define VALUE 17
