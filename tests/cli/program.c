#include "program.h"

#include <signal.h>
#include <spawn.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

enum {
    MAX_WORDS = 32,
    MAX_TEXT = 1 << 16
};

extern char **environ;

static const char *read_back(FILE *file, char text[MAX_TEXT])
{
    rewind(file);
    text[fread(text, 1, MAX_TEXT - 1, file)] = '\0';
    fclose(file);
    return text;
}

static int wait_for(pid_t child, const char *cue)
{
    int status = 0;
    while (cue && access(cue, F_OK) != 0) {
        if (waitpid(child, &status, WNOHANG) == child)
            return status;
        nanosleep(&(struct timespec){.tv_nsec = 10000000}, NULL);
    }
    if (cue)
        kill(child, SIGINT);
    ck_assert_int_eq(waitpid(child, &status, 0), child);
    return status;
}

outcome run_program(const char *const *arguments)
{
    return interrupt_program(NULL, arguments);
}

outcome interrupt_program(const char *cue, const char *const *arguments)
{
    const char *words[MAX_WORDS] = {"env"}, *program = getenv("PALPA_PROGRAM");
    size_t count = 1;
    while (*arguments && **arguments != '-' && strchr(*arguments, '='))
        words[count++] = *arguments++;
    words[count++] = program ? program : "build/palpa";
    while (*arguments && count + 1 < MAX_WORDS)
        words[count++] = *arguments++;

    FILE *out = tmpfile(), *err = tmpfile();
    ck_assert(out && err);
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, fileno(out), 1);
    posix_spawn_file_actions_adddup2(&actions, fileno(err), 2);
    pid_t child = 0;
    ck_assert_int_eq(posix_spawnp(&child, "env", &actions, NULL, (char **)words, environ), 0);
    posix_spawn_file_actions_destroy(&actions);
    const int status = wait_for(child, cue);

    static char texts[2][MAX_TEXT];
    static json_t *json;
    outcome result = {WIFEXITED(status) ? WEXITSTATUS(status) : -1, read_back(out, texts[0]),
                      read_back(err, texts[1]), NULL};
    json_decref(json);
    json = json_loads(result.out, 0, NULL);
    result.json = json_is_object(json) ? json : NULL;
    return result;
}

double number_at(const json_t *json, const char *path)
{
    for (const char *at = path; *at;) {
        const size_t length = strcspn(at, ".");
        json = json_is_array(json) ? json_array_get(json, strtoul(at, NULL, 10))
                                   : json_object_getn(json, at, length);
        at += length + (at[length] == '.');
    }
    ck_assert_msg(json_is_number(json), "there is no number at %s", path);
    return json_number_value(json);
}
