// Package smalldisk gives a test on Linux a disk that it can fill.
package smalldisk

// Variable is set in the process that WithOwnMounts starts.
const Variable = "HMZ_TEST_OWN_MOUNTS"
