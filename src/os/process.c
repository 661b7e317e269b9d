#include "os/process.h"

#include "os/file.h"
#include "os/system.h"

const char *process_find(Arena *arena, const char *name) {
    Strings folders = os_path_folders(arena);
    const char *file = os_is_windows() ? text_format(arena, "%s.exe", name) : name;
    EACH (folder, folders) {
        const char *path = path_join(arena, *folder, file);
        if (file_is_program(path))
            return path;
    }
    return NULL;
}
