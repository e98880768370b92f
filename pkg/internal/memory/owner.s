#include "textflag.h"

// Only assembly can name the symbols with which the linker marks its sections.
DATA ·sections+0(SB)/8, $runtime·noptrdata(SB)
DATA ·sections+8(SB)/8, $runtime·enoptrdata(SB)
DATA ·sections+16(SB)/8, $runtime·data(SB)
DATA ·sections+24(SB)/8, $runtime·edata(SB)
DATA ·sections+32(SB)/8, $runtime·bss(SB)
DATA ·sections+40(SB)/8, $runtime·ebss(SB)
DATA ·sections+48(SB)/8, $runtime·noptrbss(SB)
DATA ·sections+56(SB)/8, $runtime·enoptrbss(SB)
GLOBL ·sections(SB), NOPTR, $64
