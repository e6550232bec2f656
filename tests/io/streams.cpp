// Writes 100,000 lines of 7 bytes to cxx.txt, and reads them again.
#include <fstream>
#include <string>

int main()
{
    {
        std::ofstream out("cxx.txt");
        for (int i = 0; i < 100000; i++)
            out << 100000 + i << '\n';
    }
    std::ifstream in("cxx.txt");
    int lines = 0;
    for (std::string line; std::getline(in, line);)
        lines++;
    return lines != 100000;
}
