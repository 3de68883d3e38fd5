/* A model for `regulp run --target exec`: float Add and Mul. The protocol is in docs/runner-protocol.md. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static FILE *open_file(int number, const char *suffix, const char *mode)
{
    char path[4096];
    snprintf(path, sizeof path, "%s/%d.%s", getenv("REGULP_RUNNER_DIR"), number, suffix);
    return fopen(path, mode);
}

static const char *run(int number, const char *claim)
{
    int adds = !strcmp(claim, "Add.float.hw");
    if (!adds && strcmp(claim, "Mul.float.hw"))
        return "unsupported this model has only float Add and Mul";
    FILE *in = open_file(number, "in", "rb"), *out = open_file(number, "out", "wb");
    if (!in || !out)
        return "error cannot open the data files";
    static float cases[16384][2], results[16384]; /* a case is src0 and src1 */
    for (size_t count; (count = fread(cases, sizeof cases[0], 16384, in)) > 0;) {
        for (size_t i = 0; i < count; i++) {
            const float *src = cases[i];
            results[i] = adds ? src[0] + src[1] : src[0] * src[1];
        }
        fwrite(results, sizeof results[0], count, out);
    }
    fclose(in);
    fclose(out); /* before the reply, which says that the results are there */
    return "ok";
}

int main(void)
{
    if (!getenv("REGULP_RUNNER_DIR"))
        return fputs("start me with: regulp run --target exec --option command=./model\n", stderr), 2;
    for (int number = 0;; number++) {
        char action[16] = "", claim[256] = "";
        FILE *request, *reply;
        while (!(request = open_file(number, "request", "r")))
            usleep(500);
        if (fscanf(request, "action %15s claim %255s", action, claim) < 1 || !strcmp(action, "stop"))
            return 0;
        fclose(request);
        const char *answer = strcmp(action, "hello") ? run(number, claim) : "ok example model 1.0";
        if (!(reply = open_file(number, "done", "w")))
            return 1;
        fprintf(reply, "%s\n", answer);
        fclose(reply);
    }
}
