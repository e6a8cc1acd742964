// Command embed is Pinflow with a node type of its own. Try it in this folder:
//
//	echo '{"email":"someone@example.com"}' | go run . run flow.json
package main

import "pinflow/cli"

func main() { cli.Main(checksumType()) }
