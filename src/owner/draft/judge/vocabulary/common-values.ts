import { Terms } from "./terms.ts";

/** Common given names and surnames of many countries, less those that are everyday words. A sample needs only some. */
export const PERSONAL_NAMES = new Terms(`
  aaron abdul abigail adam adrian ahmad ahmed aisha akira alan albert alberto alejandro aleksandr alessandro alex
  alexander alexandra alexandre ali alice alicia alison amanda amelia amina amir amit amy ana ananya anders andre
  andrea andreas andrew andrzej angela anil anita ann anna anne anthony antoine antonio arjun arthur ashley astrid
  ava ayse barbara beatriz ben benjamin beth betty bjorn bob brandon brenda brian bruce bruno camila camille carl
  carla carlos carmen carol caroline catherine charles cheryl chiara chloe chris christian christina christine
  christopher claire clara claudia cynthia dan daniel daniela dave david deborah debra deepak denise dennis diana
  diane diego dmitri donald donna dorothy douglas eduardo edward elena elizabeth ella ellen emily emma emre eric erik
  erin ethan eva eve evelyn fatima felipe felix fernanda fernando francesca francesco francisco francois frank fred
  gabriel gabriela gary george giovanni giulia giuseppe gloria greg gregory hana hannah hans harold harry haruto
  hassan heather helen helena henry hiroshi hugo hussein ian ibrahim igor ines ingrid irina isabel isabella isabelle
  ivan jack jacob jacqueline jacques james jan jane janet janice jason javier jean jeff jeffrey jennifer jeremy jerry
  jesse jessica jim joan joanna joao joe johan johann john jonas jonathan jorge jose joseph joshua joyce juan judith
  judy julia julian julie jurgen justin karen karl katarzyna kate katherine kathleen kathryn keith kelly kenji
  kenneth kevin kimberly klaus kofi kwame kyle larry lars laura lauren lawrence layla lea leila lena leo leon liam
  linda lisa lori louis louise luca lucas lucia lucy luis lukas manuel marc marco marcos margaret maria marie marilyn
  mario mark marta martha martin mary mateo matteo matthew maya megan mehmet mei melissa mia michael michel michelle
  miguel mike mohamed mohammad mohammed monica muhammad mustafa nadia nancy natalia natalie natasha nathan neha
  nicholas nicolas nicole nikolai nina noah nora olga oliver olivia omar oscar pablo pamela paolo patricia patrick
  paul paula paulo pavel pedro peter petra philip philippe pierre piotr pooja priya rachel rafael rahul raj rajesh
  ralph ramon ravi raymond rebecca ricardo richard rita robert roberto rodrigo roger ronald rosa roy ruth ryan sabine
  sakura sam samantha samuel sandra sanjay sara sarah scott sean sebastian sergei sergio sharon shirley silvia simon
  sofia sophia sophie stefan stephanie stephen steve steven sunil susan sven svetlana takashi tatiana teresa theresa
  thomas tim timothy tina todd tom tomas tomasz tony tyler valentina vanessa vera victor vikram vincent vladimir
  walter wayne wei william wolfgang yuki yusuf zachary zainab zeynep zoe adams allen almeida alvarez alves araujo
  barbosa carvalho gomes lima martins ribeiro rocha acosta aguilar delgado jimenez moreno munoz navarro ramos romero
  vargas vazquez durand fournier lambert leroy mercier roux bauer koch richter schulz wolff colombo esposito ferrari
  ricci bakker visser wisniewski wojcik andersen anderson bailey baker becker bennett bernard bianchi campbell carter
  castro chen choi clark cohen collins cooper costa cruz davies davis demir diaz doe dubois dupont edwards evans
  fernandez ferreira fischer flores garcia gomez gonzalez gupta gutierrez hansen harris hernandez hoffmann huang
  hughes ito ivanov jackson jansen jensen johansson johnson jones kaya kaur khan kim kobayashi kowalski kumar larsen
  lee lefebvre lewis li lin liu lopez martinez mendoza meyer miller mitchell moore morales moreau morgan morris
  muller murphy nakamura nelson nguyen nielsen novak nowak okafor oliveira olsen ortiz parker patel pereira perez
  peterson petrov phillips ramirez reyes richardson rivera roberts robinson rodrigues rodriguez rogers romano rossi
  ruiz russo sanchez santos sato schmidt schneider shah sharma silva singh smith sousa souza stewart sullivan suzuki
  takahashi tanaka taylor thompson torres tran turner wagner walker wang watanabe watson weber williams wilson wong
  wright wu yamamoto yang yilmaz zhang zhao`);

export const GENDER_VALUES = new Terms(`
  m f male female man woman men women nonbinary non+binary transgender masculino femenino feminino hombre mujer homme
  femme mannlich weiblich maschio femmina kobieta mezczyzna vrouw kadin erkek мужской женский mr mrs ms herr frau
  heterosexual homosexual bisexual gay lesbian 男 女`);

export const ORIGIN_VALUES = new Terms(`
  asian caucasian hispanic latino latina african+american native+american american+indian pacific+islander aboriginal
  indigenous multiracial white+british black+african black+caribbean christian catholic protestant muslim islam
  jewish judaism hindu hinduism buddhist buddhism christianity sikh atheist agnostic democrat republican`);

export const PRIVATE_LIFE_VALUES = new Terms("married divorced widowed widow unmarried");

export const HEALTH_VALUES = new Terms(`
  diabetes hypertension asthma cancer depression anxiety hiv arthritis migraine influenza flu covid pneumonia obesity
  epilepsy bronchitis hepatitis schizophrenia bipolar dementia copd eczema anemia leukemia tumor fracture infection
  disease disorder syndrome allergy pregnant pregnancy smoker insulin metformin lisinopril atorvastatin amoxicillin
  penicillin sertraline omeprazole`);

/** Everyday words that programs use as labels. None is a trait of a person, or a common name. */
export const LABEL_VALUES = new Terms(`
  yes no true false none unknown other all any both default custom auto automatic manual normal standard basic premium
  low medium high minor major critical small large short long left right top bottom up down in out on off north south
  east west open closed new old active inactive enabled disabled pending complete completed done failed success error
  warning info ok valid invalid approved rejected accepted cancelled canceled draft published archived paid unpaid
  public private internal external local remote online offline desktop tablet mobile web email phone text cash daily
  weekly monthly quarterly yearly annual full partial primary secondary input output read write string integer float
  double boolean number event required optional available unavailable fixed variable inbound outbound monday
  tuesday wednesday thursday friday saturday sunday`);

export const ORGANISATION_VALUES = new Terms(`
  inc ltd llc llp plc gmbh corp corporation company limited enterprises industries holdings systems solutions services
  technologies electronics university college institute center centre association foundation council`);
