// Package surface holds the test that keeps the exported names outside internal folders as they are promised.
package surface
