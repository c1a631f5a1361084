package main

func Example() {
	main()
	// Output:
	// 10000/s fixed-window
	//   most in 0.2 s: 20000
	//   most in 1 s:   20000
	// 10000/s sliding-window slots=10
	//   most in 0.2 s: 10000
	//   most in 1 s:   10000
}
