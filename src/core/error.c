#include "core/error.h"

#include <stdarg.h>
#include <stdio.h>

#include "core/c_locale.h"

const char *plx_version(void) { return PLX_VERSION; }

PLX_PRINTF(3, 0)
static void format_message(char *message, size_t size, const char *format, va_list arguments) {
    plx_c_locale scope = plx_c_locale_enter();
    int length = vsnprintf(message, size, format, arguments);
    plx_c_locale_leave(scope);
    if (length < 0 || (size_t)length < size) return;
    size_t end = size - 2;
    while (end > 0 && ((unsigned char)message[end] & 0xc0) == 0x80) end--;
    message[end] = '\0';
}

void plx_error_set(plx_error *err, plx_status status, const char *format, ...) {
    if (!err) return;
    va_list arguments;
    va_start(arguments, format);
    err->status = status;
    format_message(err->message, sizeof err->message, format, arguments);
    va_end(arguments);
}

void plx_tell(const plx_listener *listener, plx_severity severity, const char *format, ...) {
    if (!listener || !listener->hear) return;
    char message[1024];
    va_list arguments;
    va_start(arguments, format);
    format_message(message, sizeof message, format, arguments);
    va_end(arguments);
    listener->hear(listener->context, severity, message);
}
