program: main.c left/part.o right/part.o
	$(NVCC) -arch=sm_80 $^ -o $@

%/part.o: %/part.cu
	cd $* && $(NVCC) -arch=sm_80 -dc -MMD part.cu
