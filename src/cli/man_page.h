/* The man page, from the descriptors of the commands and steps. */
#pragma once

void man_page_print(void);
