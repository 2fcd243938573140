/* From a <mesh>'s filename to a file. */
#include <libgen.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>

#include "io/robot/urdf.h"

typedef struct search {
    const palpa_robot_file_def *def;
    char home[PATH_MAX]; /* the URDF's folder, from the root */
    char *found;
} search;

static bool is_in(search *s, const char *folder, size_t length, const char *between,
                  const char *name)
{
    struct stat entry;
    return length < PATH_MAX &&
           snprintf(s->found, PATH_MAX, "%.*s%s%s", (int)length, folder, between, name) <
               PATH_MAX &&
           stat(s->found, &entry) == 0 && S_ISREG(entry.st_mode);
}

/* Returns the length of the nearest folder above the URDF that has it, with its slash; or 0. */
static size_t find_above(search *s, const char *name)
{
    for (size_t length = strlen(s->home) + 1; length-- > 0;)
        if ((s->home[length] == '/' || !s->home[length]) && is_in(s, s->home, length, "/", name))
            return length + 1;
    return 0;
}

/* A folder may hold the package, or be it. */
static bool has_package(search *s, const char *folder, size_t length, const char *name)
{
    return length > 0 &&
           (is_in(s, folder, length, "/", name) || is_in(s, folder, length, "/share/", name) ||
            is_in(s, folder, length, "/../", name));
}

static bool is_on_path(search *s, const char *variable, const char *name)
{
    for (const char *at = getenv(variable); at && *at; at += *at == ':') {
        const size_t length = strcspn(at, ":");
        if (has_package(s, at, length, name))
            return true;
        at += length;
    }
    return false;
}

static size_t count_folders(const char *name)
{
    size_t count = 0;
    for (; *name; name++)
        count += *name == '/';
    return count;
}

/* Packages get renamed, and robots get copied out of them. So last of all, leading folders are
 * dropped. What is then found is a guess, unless the rest starts with a folder above the URDF. */
static bool find_in_package(search *s, const char *name, bool *is_guess)
{
    const palpa_robot_file_def *def = s->def;
    for (size_t i = 0; i < def->folder_count; i++)
        if (has_package(s, def->folders[i], strlen(def->folders[i]), name))
            return true;
    if (find_above(s, name) || is_on_path(s, "ROS_PACKAGE_PATH", name) ||
        is_on_path(s, "AMENT_PREFIX_PATH", name))
        return true;
    for (size_t dropped = 1; count_folders(name) > (dropped == 1 ? 0 : 2); dropped++) {
        name = strchr(name, '/') + 1;
        for (size_t i = 0; i < def->folder_count; i++)
            if (is_in(s, def->folders[i], strlen(def->folders[i]), "/", name))
                return true;
        const size_t above = find_above(s, name), shared = above + strcspn(name, "/");
        if (above) {
            *is_guess = strncmp(s->found, s->home, shared) != 0 || !strchr("/", s->home[shared]);
            return true;
        }
    }
    return false;
}

static const char *after_prefix(const char *text, const char *prefix)
{
    return strncmp(text, prefix, strlen(prefix)) == 0 ? text + strlen(prefix) : NULL;
}

void pal_find_mesh_file(pal_urdf *urdf, const pal_element *mesh, char path[PATH_MAX])
{
    const char *given = pal_need_text(&urdf->xml, mesh, "filename");
    search s = {.def = urdf->def, .found = path};
    char name[PATH_MAX];
    snprintf(name, sizeof name, "%s", urdf->xml.in.path);
    if (!realpath(dirname(name), s.home))
        strcpy(s.home, ".");
    snprintf(name, sizeof name, "%s", given);
    for (char *at = name; (at = strchr(at, '\\'));)
        *at = '/';

    const char *packaged = after_prefix(name, "package://");
    packaged = packaged ? packaged : after_prefix(name, "model://");
    const char *plain = after_prefix(name, "file://");
    plain = plain ? plain : name;
    bool is_guess = false, is_found = false;
    if (packaged) {
        is_found = find_in_package(&s, packaged, &is_guess);
    } else if (*plain == '/') {
        is_found = is_in(&s, "", 0, "", plain);
    } else {
        const size_t above = find_above(&s, plain);
        is_found = above > 0;
        is_guess = above <= strlen(s.home);
    }
    if (!is_found)
        pal_refuse_element(&urdf->xml, mesh, "cannot find \"%.400s\"%s", given,
                           packaged        ? "; add the folder that holds its package to "
                                             "ROS_PACKAGE_PATH, or to the package folders"
                           : *plain == '/' ? ""
                                           : " in the URDF's folder, or above it");
    else if (is_guess)
        pal_note_oddity(urdf, PAL_GUESSED_PATH, path);
}
