// Package containers holds the tests that need a Docker engine: a comparison of
// the fake AWS with an emulator, and an example that starts lbsim's own image.
// It is a module of its own so that lbsim does not depend on testcontainers.
package containers
