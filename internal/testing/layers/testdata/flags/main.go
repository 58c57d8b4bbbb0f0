// Command flags prints the flags that importing the library defines.
package main

import (
	"flag"
	"fmt"

	_ "github.com/podfit/podfit/explain"
	_ "github.com/podfit/podfit/predicates"
	_ "github.com/podfit/podfit/simulate"
	_ "github.com/podfit/podfit/simulate/simtest"
	_ "github.com/podfit/podfit/snapshot"
)

func main() {
	var names []string
	flag.VisitAll(func(f *flag.Flag) { names = append(names, f.Name) })
	fmt.Println("flags:", names)
}
