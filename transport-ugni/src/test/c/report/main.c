/* Ends a run of lab/ugni-sim: prints the counts if given an argument or if a rule was broken, which also fails it. */
#include "../stand_in.h"

int main(int argument_count, char **arguments __attribute__((unused))) {
    bool broken = stand_in_count("violations") > 0;
    if (argument_count > 1 || broken) stand_in_print_counts();
    return broken;
}
