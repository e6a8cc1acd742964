// Command pinflow serves, runs, checks and formats flows.
package main

import "pinflow/cli"

func main() { cli.Main() }
